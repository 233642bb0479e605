#include "compiler/model/checked_model.hpp"

#include "parser/diagnostics.hpp"

#include <algorithm>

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
