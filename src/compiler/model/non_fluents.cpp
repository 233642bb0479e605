#include "compiler/model/non_fluents.hpp"

#include "core/map_to_vector.hpp"
#include "parser/diagnostics.hpp"

#include <gradplan/error.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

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
  if (model.series) {
    changed.series = std::make_shared<SeriesTable>(*model.series);
    for (const auto& [index, value] : values) {
      if (const int column = model.series->column(index); column >= 0) {
        check_series(model, index, 0, std::span(&value, 1));
        changed.series->set_constant(column, value);
      }
    }
  }
  return changed;
}

const Fluent& non_fluent_at(const CheckedModel& model, std::size_t index) {
  const auto found = std::ranges::find_if(model.fluents, [&](const Fluent& fluent) {
    return fluent.role == Role::NonFluent && index - fluent.offset < static_cast<std::size_t>(fluent.size);
  });
  if (found == model.fluents.end()) {
    throw Error(Error::Kind::Usage,
                "there is no position " + std::to_string(index) + " among the non-fluents");
  }
  return *found;
}

std::string non_fluent_name(const CheckedModel& model, std::size_t index) {
  const Fluent& fluent = non_fluent_at(model, index);
  return model.ground_name(static_cast<FluentId>(&fluent - model.fluents.data()),
                           static_cast<std::int64_t>(index) - fluent.offset);
}

void check_series(const CheckedModel& model, std::size_t index, int step, std::span<const double> values) {
  const auto require = [&](bool holds, const char* fault) {
    if (!holds) {
      throw Error(Error::Kind::Input, "the series " + ticked(non_fluent_name(model, index)) + fault);
    }
  };
  require(non_fluent_at(model, index).type.kind == ValueKind::Real, " is not of a real non-fluent");
  require(step >= 0 && step <= std::numeric_limits<int>::max() - std::ssize(values),
          " lies outside the steps from 0 to 2147483647");
  require(!values.empty(), " has no value");
  require(std::ranges::all_of(values, [](double value) { return std::isfinite(value); }),
          " has a value that is not finite");
}

void set_forecast(const CheckedModel& model, int step, std::size_t index, std::span<const double> values) {
  check_series(model, index, step, values);
  const int column = model.series ? model.series->column(index) : -1;
  if (column < 0) {
    throw Error(Error::Kind::Usage, ticked(non_fluent_name(model, index)) +
                                        " is not among the model's series, so it cannot be given a forecast");
  }
  model.series->set(column, step, values);
}

void check_update(const CheckedModel& model, const CheckedModel& other) {
  if (!has_same_fluents(model, other) || model.horizon != other.horizon) {
    throw Error(
        Error::Kind::Usage,
        "the model has other fluents, other objects or another horizon, so it needs a planner of its own");
  }
}

CheckedModel set_series(const CheckedModel& model, const std::vector<NonFluentSeries>& series) {
  std::map<std::size_t, NonFluentSeries> all;
  for (NonFluentSeries& each : model.series ? model.series->series() : std::vector<NonFluentSeries>()) {
    all[each.index] = std::move(each);
  }
  CheckedModel changed = model;
  for (const NonFluentSeries& each : series) {
    check_series(model, each.index, each.first_step, each.values);
    changed.fluents[&non_fluent_at(model, each.index) - model.fluents.data()].varies = true;
    all[each.index] = each;
  }
  if (!series.empty()) {
    changed.series =
        std::make_shared<SeriesTable>(map_to_vector(all, [](auto& entry) { return entry.second; }));
  }
  return changed;
}

std::string describe_early_end(const CheckedModel& model, int column, std::int64_t steps) {
  const std::int64_t end = model.series->end(column).value_or(steps);
  return end >= steps
             ? ""
             : "warning: the series " + ticked(non_fluent_name(model, model.series->index(column))) +
                   " ends at step " + std::to_string(end - 1) + ", so its last value is held from there on";
}

std::vector<std::string> describe_early_ends(const CheckedModel& model, std::int64_t steps) {
  std::vector<std::string> warnings;
  for (int column = 0; model.series && column < model.series->columns(); ++column) {
    warnings.push_back(describe_early_end(model, column, steps));
  }
  std::erase(warnings, "");
  return warnings;
}

bool has_same_fluents(const CheckedModel& model, const CheckedModel& other) {
  const auto same_fluent = [](const Fluent& a, const Fluent& b) {
    return a.name == b.name && a.role == b.role && a.type == b.type && a.parameters == b.parameters;
  };
  return std::ranges::equal(model.fluents, other.fluents, same_fluent) &&
         std::ranges::equal(model.types, other.types, {}, &ObjectType::objects, &ObjectType::objects);
}

} // namespace gradplan
