#include "report/fluent_table.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>

namespace gradplan::report {
namespace {

/// The kind to write a value as. One that does not fit its fluent, such as a NaN, is shown as a real.
ValueKind shown_kind(const Model& model, Vector vector, std::size_t index, double value) {
  const ValueKind declared = model.kind(vector, index);
  const bool whole = value == std::trunc(value) && std::abs(value) < 0x1p63;
  const bool named = declared != ValueKind::Object ||
                     (value >= 0 && value < static_cast<double>(model.value_names(vector, index).size()));
  return whole && named ? declared : ValueKind::Real;
}

/// A NaN's sign depends on the device, and not every reader takes `-nan`.
double without_nan_sign(double value) {
  return std::isnan(value) ? std::abs(value) : value;
}

} // namespace

FluentTable::FluentTable(const Model& model, Vector vector) : model_(model), vector_(vector) {
  const std::size_t size = model.size(vector);
  names_.reserve(size);
  for (std::size_t index = 0; index < size; ++index) {
    names_.push_back(model.name(vector, index));
  }
}

std::size_t FluentTable::find(std::string_view name, std::size_t expected) const {
  return expected < size() && names_[expected] == name ? expected : model_.index(vector_, name);
}

std::string FluentTable::json(std::span<const double> values) const {
  return json_object([&](std::size_t index) -> std::string {
    const double value = values[index];
    switch (shown_kind(model_, vector_, index, value)) {
    case ValueKind::Bool: return value != 0 ? "true" : "false";
    case ValueKind::Int: return std::to_string(std::llround(value));
    case ValueKind::Object: return '"' + value_names(index)[std::llround(value)] + '"';
    case ValueKind::Real: break;
    }
    return json_real(value);
  });
}

std::string step_json(const FluentTable& states, const FluentTable& actions, const Step& step) {
  return R"({"state": )" + states.json(step.state) + R"(, "action": )" + actions.json(step.action) +
         R"(, "reward": )" + json_real(step.reward) + '}';
}

std::string FluentTable::describe(std::span<const double> values) const {
  std::string text;
  for (std::size_t index = 0; index < values.size(); ++index) {
    text.append(index == 0 ? "" : ", ").append(names_[index]).append(" = ");
    text += describe_value(model_, vector_, index, values[index]);
  }
  return text;
}

std::string exact_real(double value) {
  std::array<char, 32> digits{};
  std::string number(digits.data(), std::to_chars(digits.begin(), digits.end(), without_nan_sign(value)).ptr);
  if (std::isfinite(value) && number.find_first_of(".e") == std::string::npos) {
    number += ".0"; // Keeps it a float for readers that tell floats from integers.
  }
  return number;
}

std::string json_real(double value) {
  return std::isfinite(value) ? exact_real(value) : "null";
}

std::string describe_value(const Model& model, Vector vector, std::size_t index, double value) {
  switch (shown_kind(model, vector, index, value)) {
  case ValueKind::Bool: return value != 0 ? "true" : "false";
  case ValueKind::Int: return std::to_string(std::llround(value));
  case ValueKind::Object: return model.value_names(vector, index)[std::llround(value)];
  case ValueKind::Real: break;
  }
  return fmt::format("{:.6g}", value == 0 ? 0 : without_nan_sign(value));
}

} // namespace gradplan::report
