#include "planner/policy/fluent_record.hpp"

#include "core/map_to_vector.hpp"
#include "parser/diagnostics.hpp"

#include <set>

namespace gradplan::saved {
namespace {

/// In the order of `Vector`.
constexpr std::array kRoles = {Role::State, Role::Action, Role::Observation};

} // namespace

FluentRecord::FluentRecord(const Model& model, Vector vector) : model_(model), vector_(vector) {
  const Encoding encoding(*checked_model(model), kRoles[static_cast<int>(vector)]);
  slots_ = encoding.size();
  clock_ = encoding.clock();
  for (const Field& field : encoding.fields()) {
    for (int ground = 0; ground < field.count; ++ground) {
      indices_.emplace(model.name(vector, first_slots_.size()), first_slots_.size());
      first_slots_.push_back(field.offset + ground * field.width);
    }
  }
}

Json FluentRecord::list() const {
  Json entries = Json::array();
  for (std::size_t i = 0; i < first_slots_.size(); ++i) {
    Json& entry = entries.emplace_back();
    entry["name"] = model_.name(vector_, i);
    entry["kind"] = kValueKinds[static_cast<int>(model_.kind(vector_, i))];
    for (const std::string& value : model_.value_names(vector_, i)) {
      entry["values"].push_back(value);
    }
    if (vector_ == Vector::Action) {
      const double usual = model_.default_action()[i];
      entry["default"] = entry.contains("values") ? entry["values"][static_cast<int>(usual)]
                         : std::isfinite(usual)   ? Json(usual)
                                                  : Json();
    }
  }
  return entries;
}

std::string FluentRecord::type_difference(const Part& entry, std::size_t index) const {
  const auto kind = entry["kind"].choice<ValueKind>(kValueKinds);
  if (const ValueKind ours = model_.kind(vector_, index); kind != ours) {
    return "is of kind " + entry["kind"].text() + " in the file, but " + kValueKinds[static_cast<int>(ours)] +
           " here";
  }
  if (kind != ValueKind::Object) {
    return "";
  }
  const std::span<const std::string> names = model_.value_names(vector_, index);
  std::set<std::string_view> unmatched(names.begin(), names.end());
  for (const Part& value : entry["values"].items()) {
    if (unmatched.erase(value.text()) == 0) {
      return "has the value " + ticked(value.text()) + " in the file, but not here";
    }
  }
  return unmatched.empty() ? ""
                           : "has the value " + ticked(*unmatched.begin()) + " here, but not in the file";
}

std::string FluentRecord::difference(const Part& list) const {
  const std::string noun = std::string("the ") + kVectors[static_cast<int>(vector_)] + " fluent ";
  std::vector<char> listed(first_slots_.size());
  for (const Part& entry : list.items()) {
    const std::string name = entry["name"].text();
    const auto found = indices_.find(name);
    if (found == indices_.end()) {
      return noun + ticked(name) + " is in the file, but not here";
    }
    if (std::exchange(listed[found->second], 1) != 0) {
      entry.refuse("repeats " + ticked(name));
    }
    if (const std::string how = type_difference(entry, found->second); !how.empty()) {
      return noun + ticked(name) + ' ' + how;
    }
  }
  const std::size_t missing = std::ranges::find(listed, 0) - listed.begin();
  return missing == listed.size()
             ? ""
             : noun + ticked(model_.name(vector_, missing)) + " is here, but not in the file";
}

Json FluentRecord::values_json(std::span<const double> flat) const {
  Json values = Json::object();
  for (std::size_t index = 0; index < flat.size(); ++index) {
    const std::span<const std::string> names = model_.value_names(vector_, index);
    values[model_.name(vector_, index)] =
        names.empty() ? Json(flat[index]) : Json(names[static_cast<int>(flat[index])]);
  }
  return values;
}

std::vector<double> FluentRecord::read_values(const Part& values) const {
  std::vector<double> flat;
  for (std::size_t index = 0; index < first_slots_.size(); ++index) {
    const Part value = values[model_.name(vector_, index)];
    const std::span<const std::string> names = model_.value_names(vector_, index);
    flat.push_back(names.empty()
                       ? value.number()
                       : static_cast<double>(std::ranges::find(names, value.text()) - names.begin()));
  }
  return flat;
}

Json FluentRecord::name_of(int slot) const {
  const std::size_t index = std::ranges::upper_bound(first_slots_, slot) - first_slots_.begin() - 1;
  Json name;
  name["fluent"] = model_.name(vector_, index);
  if (model_.kind(vector_, index) == ValueKind::Object) {
    name["value"] = model_.value_names(vector_, index)[slot - first_slots_[index]];
  }
  return name;
}

int FluentRecord::slot_of(const Part& name) const {
  const auto found = indices_.find(name["fluent"].text());
  if (found == indices_.end()) {
    name["fluent"].refuse(std::string("is not among the ") + kVectors[static_cast<int>(vector_)] +
                          " fluents");
  }
  const std::size_t index = found->second;
  if (model_.kind(vector_, index) != ValueKind::Object && !name.has("value")) {
    return first_slots_[index];
  }
  const std::span<const std::string> values = model_.value_names(vector_, index);
  const auto value = std::ranges::find(values, name["value"].text());
  if (value == values.end()) {
    name["value"].refuse("is not a value of " + ticked(found->first));
  }
  return first_slots_[index] + static_cast<int>(value - values.begin());
}

Json FluentRecord::names_of(const std::vector<int>& slots) const {
  return map_to_vector(slots, [&](int slot) { return name_of(slot); });
}

std::vector<int> FluentRecord::slots_of(const Part& names) const {
  std::vector<int> slots;
  std::set<int> seen;
  for (const Part& name : names.items()) {
    if (!seen.insert(slots.emplace_back(slot_of(name))).second) {
      name.refuse("repeats an earlier item");
    }
  }
  return slots;
}

} // namespace gradplan::saved
