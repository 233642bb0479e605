#include "compiler/model/ground_names.hpp"

#include "compiler/model/symbols.hpp"
#include "parser/diagnostics.hpp"

#include <gradplan/error.hpp>

#include <algorithm>

namespace gradplan {
namespace {

// Both in the order of `Vector`.
constexpr std::array roles = {Role::State, Role::Action, Role::Observation, Role::Intermediate,
                              Role::NonFluent};
constexpr std::array nouns = {"state fluent", "action fluent", "observation fluent", "intermediate fluent",
                              "non-fluent"};

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ')));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

} // namespace

std::vector<std::string_view> split_ground_name(std::string_view name) {
  name = trim(name);
  const std::size_t open = name.find('(');
  if (open == std::string_view::npos || !name.ends_with(')')) {
    std::vector<std::string_view> parts;
    for (std::string_view gap = "___"; name.find(gap) != std::string_view::npos; gap = "__") {
      parts.push_back(name.substr(0, name.find(gap)));
      name.remove_prefix(parts.back().size() + gap.size());
    }
    parts.push_back(name);
    return parts;
  }
  std::vector<std::string_view> parts = {trim(name.substr(0, open))};
  for (std::size_t start = open + 1; start < name.size();) {
    const std::size_t end = std::min(name.find(',', start), name.size() - 1);
    parts.push_back(trim(name.substr(start, end - start)));
    start = end + 1;
  }
  return parts;
}

GroundNames::GroundNames(const CheckedModel& model) : model_(model) {
  for (FluentId id = 0; id < static_cast<FluentId>(model.fluents.size()); ++id) {
    const Fluent& fluent = model.fluents[id];
    members_[std::ranges::find(roles, fluent.role) - roles.begin()].push_back(id);
    fluents_.emplace(fluent.name, id);
  }
  for (std::vector<FluentId>& members : members_) {
    std::ranges::sort(members, {}, [&](FluentId id) {
      return std::pair(model.fluents[id].offset, model.fluents[id].size);
    });
  }
  for (const ObjectType& type : model.types) {
    auto& positions = objects_.emplace_back();
    for (const std::string& object : type.objects) {
      positions.emplace(bare_name(object), static_cast<int>(positions.size()));
    }
  }
}

const std::vector<FluentId>& GroundNames::members(Vector vector) const {
  return members_[static_cast<std::size_t>(vector)];
}

std::size_t GroundNames::size(Vector vector) const {
  if (members(vector).empty()) {
    return 0;
  }
  const Fluent& last = model_.fluents[members(vector).back()];
  return last.offset + last.size;
}

FluentId GroundNames::fluent_at(Vector vector, std::size_t index) const {
  if (index >= size(vector)) {
    throw Error(Error::Kind::Usage, "there is no position " + std::to_string(index) + " among " +
                                        counted(size(vector), nouns[static_cast<std::size_t>(vector)]));
  }
  return *std::ranges::upper_bound(members(vector), static_cast<std::int64_t>(index), {}, [&](FluentId id) {
    return model_.fluents[id].offset + model_.fluents[id].size;
  });
}

std::size_t GroundNames::index(Vector vector, std::string_view name) const {
  const std::vector<std::string_view> parts =
      fluents_.contains(name) ? std::vector{name} : split_ground_name(name);
  const Fluent& fluent = find_fluent(vector, parts[0], name);
  if (parts.size() - 1 != fluent.parameters.size()) {
    throw Error(Error::Kind::Input, "in " + ticked(name) + ": " + ticked(fluent.name) + " takes " +
                                        counted(fluent.parameters.size(), "argument"));
  }
  std::int64_t ground = 0;
  for (std::size_t i = 0; i < fluent.parameters.size(); ++i) {
    const TypeId type = fluent.parameters[i];
    ground = (ground * model_.type_size(type)) + find_object(type, parts[i + 1], name);
  }
  return fluent.offset + ground;
}

const Fluent& GroundNames::find_fluent(Vector vector, std::string_view head, std::string_view name) const {
  const auto which = static_cast<std::size_t>(vector);
  const auto found = fluents_.find(head);
  if (found != fluents_.end() && model_.fluents[found->second].role == roles[which]) {
    return model_.fluents[found->second];
  }
  std::vector<std::string_view> names;
  for (const FluentId id : members(vector)) {
    names.emplace_back(model_.fluents[id].name);
  }
  throw Error(Error::Kind::Input,
              std::string("there is no ") + nouns[which] + ' ' + ticked(name) + did_you_mean(head, names));
}

int GroundNames::find_object(TypeId type, std::string_view object, std::string_view name) const {
  if (const auto found = objects_[type].find(bare_name(object)); found != objects_[type].end()) {
    return found->second;
  }
  const ObjectType& wanted = model_.types[type];
  const std::vector<std::string_view> names(wanted.objects.begin(), wanted.objects.end());
  throw Error(Error::Kind::Input, "in " + ticked(name) + ": " + ticked(object) + " is not a value of type " +
                                      ticked(wanted.name) + did_you_mean(object, names));
}

} // namespace gradplan
