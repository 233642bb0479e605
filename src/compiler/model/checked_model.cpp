#include "compiler/model/checked_model.hpp"

#include "parser/diagnostics.hpp"

#include <algorithm>
#include <cmath>

namespace gradplan {

double Fluent::value_at(std::int64_t ground) const {
  const auto found = std::ranges::lower_bound(assigned, ground, {}, &std::pair<std::int64_t, double>::first);
  return found != assigned.end() && found->first == ground ? found->second : default_value;
}

double CheckedModel::binding_count(std::span<const VariableId> variables) const {
  double count = 1;
  for (const VariableId variable : variables) {
    count *= variable_size(variable);
  }
  return count;
}

bool CheckedModel::is_of_type(ValueType type, double value) const {
  const bool whole = std::isfinite(value) && value == std::floor(value);
  switch (type.kind) {
  case ValueKind::Real: return !std::isnan(value);
  case ValueKind::Int: return whole;
  case ValueKind::Bool: return value == 0 || value == 1;
  case ValueKind::Object: break;
  }
  return whole && value >= 0 && value < type_size(type.object_type);
}

std::string CheckedModel::ground_name(FluentId fluent, std::int64_t ground) const {
  const Fluent& declared = fluents[fluent];
  std::string name = declared.name;
  std::int64_t stride = declared.size;
  char separator = '(';
  for (const TypeId type : declared.parameters) {
    stride /= type_size(type);
    name += std::exchange(separator, ',');
    name += types[type].objects[ground / stride];
    ground %= stride;
  }
  return declared.parameters.empty() ? name : name + ')';
}

std::string CheckedModel::place(const Span& span) const {
  return format_place(sources[span.source], span);
}

std::string CheckedModel::quote(const Span& span, const std::string& message) const {
  return format_quote(sources[span.source], span, message);
}

} // namespace gradplan
