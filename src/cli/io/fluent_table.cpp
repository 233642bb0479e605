#include "io/fluent_table.hpp"

#include <array>
#include <charconv>
#include <cmath>

namespace gradplan::cli {
namespace {

std::string six_digits(double value) {
  std::array<char, 32> digits{};
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), value, std::chars_format::general, 6).ptr};
}

/// The kind to write a value as. One that does not fit its fluent, such as a NaN, is shown as a real.
ValueKind shown_kind(const Model& model, Vector vector, std::size_t index, double value) {
  const ValueKind declared = model.kind(vector, index);
  const bool whole = value == std::trunc(value) && std::abs(value) < 0x1p63;
  const bool named = declared != ValueKind::Object ||
                     (value >= 0 && value < static_cast<double>(model.value_names(vector, index).size()));
  return whole && named ? declared : ValueKind::Real;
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

void FluentTable::write(JsonWriter& json, std::span<const double> values) const {
  json.begin_object();
  for (std::size_t index = 0; index < values.size(); ++index) {
    const double value = values[index];
    json.key(names_[index]);
    switch (shown_kind(model_, vector_, index, value)) {
    case ValueKind::Bool: json.boolean(value != 0); break;
    case ValueKind::Int: json.integer(std::llround(value)); break;
    case ValueKind::Real: json.real(value); break;
    case ValueKind::Object: json.text(value_names(index)[std::llround(value)]); break;
    }
  }
  json.end_object();
}

std::string FluentTable::describe(std::span<const double> values) const {
  std::string text;
  for (std::size_t index = 0; index < values.size(); ++index) {
    text.append(index == 0 ? "" : ", ").append(names_[index]).append(" = ");
    text += describe_value(model_, vector_, index, values[index]);
  }
  return text;
}

std::string describe_value(const Model& model, Vector vector, std::size_t index, double value) {
  switch (shown_kind(model, vector, index, value)) {
  case ValueKind::Bool: return value != 0 ? "true" : "false";
  case ValueKind::Int: return std::to_string(std::llround(value));
  case ValueKind::Object: return model.value_names(vector, index)[std::llround(value)];
  case ValueKind::Real: break;
  }
  return six_digits(value);
}

} // namespace gradplan::cli
