#include "compiler/model/non_fluents.hpp"

#include "parser/diagnostics.hpp"

#include <gradplan/error.hpp>

#include <algorithm>

namespace gradplan {
namespace {

/// `changes` are sorted, and all lie in this fluent.
void merge(const CheckedModel& model, Fluent& fluent, std::span<const NonFluentValue> changes) {
  const auto before = std::exchange(fluent.assigned, {});
  auto kept = before.begin();
  for (std::size_t i = 0; i < changes.size(); ++i) {
    const std::int64_t ground = static_cast<std::int64_t>(changes[i].index) - fluent.offset;
    if (!model.is_of_type(fluent.type, changes[i].value)) {
      const auto id = static_cast<FluentId>(&fluent - model.fluents.data());
      throw Error(Error::Kind::Input,
                  ticked(model.ground_name(id, ground)) + " is given a value that its type does not have");
    }
    for (; kept != before.end() && kept->first <= ground; ++kept) {
      if (kept->first < ground) {
        fluent.assigned.push_back(*kept);
      }
    }
    const bool is_last = i + 1 == changes.size() || changes[i + 1].index != changes[i].index;
    if (is_last && changes[i].value != fluent.default_value) {
      fluent.assigned.emplace_back(ground, changes[i].value);
    }
  }
  fluent.assigned.insert(fluent.assigned.end(), kept, before.end());
}

} // namespace

CheckedModel set_non_fluents(const CheckedModel& model, const GroundNames& names,
                             std::vector<NonFluentValue> values) {
  CheckedModel changed = model;
  std::ranges::stable_sort(values, {}, &NonFluentValue::index);
  for (auto first = values.begin(); first != values.end();) {
    Fluent& fluent = changed.fluents[names.fluent_at(Vector::NonFluent, first->index)];
    const auto end = static_cast<std::size_t>(fluent.offset + fluent.size);
    const auto last = std::ranges::lower_bound(first, values.end(), end, {}, &NonFluentValue::index);
    merge(changed, fluent, {first, last});
    first = last;
  }
  return changed;
}

bool has_same_fluents(const CheckedModel& model, const CheckedModel& other) {
  const auto same_fluent = [](const Fluent& a, const Fluent& b) {
    return a.name == b.name && a.role == b.role && a.type == b.type && a.parameters == b.parameters;
  };
  return std::ranges::equal(model.fluents, other.fluents, same_fluent) &&
         std::ranges::equal(model.types, other.types, {}, &ObjectType::objects, &ObjectType::objects);
}

} // namespace gradplan
