#include "fluent_table.hpp"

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
    switch (shown_kind(index, value)) {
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
    const double value = values[index];
    text.append(index == 0 ? "" : ", ").append(names_[index]).append(" = ");
    switch (shown_kind(index, value)) {
    case ValueKind::Bool: text += value != 0 ? "true" : "false"; break;
    case ValueKind::Int: text += std::to_string(std::llround(value)); break;
    case ValueKind::Real: text += six_digits(value); break;
    case ValueKind::Object: text += value_names(index)[std::llround(value)]; break;
    }
  }
  return text;
}

ValueKind FluentTable::shown_kind(std::size_t index, double value) const {
  const ValueKind declared = kind(index);
  const bool whole = value == std::trunc(value) && std::abs(value) < 0x1p63;
  const bool named =
      declared != ValueKind::Object || (value >= 0 && value < static_cast<double>(value_names(index).size()));
  return whole && named ? declared : ValueKind::Real;
}

} // namespace gradplan::cli
