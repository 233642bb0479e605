#include "io/fluent_table.hpp"

#include "io/json.hpp"

#include <fmt/format.h>

#include <cmath>

namespace gradplan::cli {
namespace {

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

Json FluentTable::json_object() const {
  Json::object_t members;
  members.reserve(size());
  for (const std::string& name : names_) {
    members.emplace_back(name, nullptr); // Unlike `emplace`, this does not search the earlier keys.
  }
  return members;
}

void FluentTable::write(Json& object, std::span<const double> values) const {
  if (object.is_null()) {
    object = json_object();
  }
  std::size_t index = 0;
  for (Json& member : object) {
    const double value = values[index];
    switch (shown_kind(model_, vector_, index, value)) {
    case ValueKind::Bool: member = value != 0; break;
    case ValueKind::Int: member = static_cast<std::int64_t>(value); break;
    case ValueKind::Real: member = value; break;
    case ValueKind::Object: member = value_names(index)[std::llround(value)]; break;
    }
    ++index;
  }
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
  return fmt::format("{:.6g}", value);
}

} // namespace gradplan::cli
