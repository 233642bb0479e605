#include "planner/values/action_set.hpp"

#include "planner/values/constants.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace gradplan {

ActionSet::ActionSet(const Task& task)
    : parameters_(static_cast<int>(task.slots().size())),
      is_flag_(map_to_vector(task.slots(), [](const PlanSlot& slot) { return char{slot.is_categorical()}; })),
      rows_(TileStep::kFirstParameter) {
  for (const PlanSlot& slot : task.slots()) {
    rows_.push_back(static_cast<float>(slot.default_value));
  }
  list_changes(task);
  std::set<int> fluents;
  for (const Change& change : changes_) {
    fluents.insert(change.fluent);
  }
  const auto count = std::ssize(fluents);
  const auto limit = static_cast<int>(std::min(task.model().max_nondef_actions.value_or(count), count));
  const int singles = static_cast<int>(changes_.size()) + 1;
  if (list_rows(limit, std::max(kActions.most_listed, singles))) {
    is_complete_ = numbers_.empty();
    return;
  }
  list_rows(1, singles);
  // Past the limit too, since decoding drops the changes that constraints forbid together.
  const auto most = static_cast<int>(std::min<std::int64_t>(count, 2LL * limit));
  for (int size = 2; size < most; size += (size + 2) / 3) {
    combinations_.push_back(size);
  }
  combinations_.push_back(most);
}

void ActionSet::list_changes(const Task& task) {
  const std::vector<PlanSlot>& slots = task.slots();
  const auto numbers = std::max<int>(static_cast<int>(std::ranges::count(is_flag_, 0)), 1);
  const int most_levels = std::max(kActions.levels / numbers, kActions.least_levels);
  for (int i = 0; i < parameters_; ++i) {
    const PlanSlot& slot = slots[i];
    const auto [lower, upper] = slot.start_range();
    if (slot.kind == ValueKind::Object) {
      const Field& field = task.dynamics().action_encoding.fields()[slot.field];
      const int usual = i - (slot.slot - field.offset) % field.width +
                        static_cast<int>(task.model().fluents[field.fluent].default_value);
      if (i != usual && slot.upper > 0) {
        changes_.push_back({i, 1, std::clamp(usual, 0, parameters_ - 1)});
      }
      continue;
    }
    const bool is_whole = slot.kind != ValueKind::Real;
    const auto levels =
        static_cast<int>(is_whole ? std::min<double>(upper - lower + 1, most_levels) : most_levels);
    if (!is_whole || levels <= slot.upper - slot.lower) {
      numbers_.push_back({i, static_cast<float>(slot.lower), static_cast<float>(slot.upper),
                          static_cast<float>((upper - lower) / std::max(levels - 1, 1)), is_whole});
    }
    for (int level = 0; level < levels; ++level) {
      const double value = lower + (upper - lower) * level / std::max(levels - 1, 1);
      if (const double taken = is_whole ? std::round(value) : value; taken != slot.default_value) {
        changes_.push_back({i, static_cast<float>(taken), i});
      }
    }
  }
}

bool ActionSet::list_rows(int limit, int most) {
  struct Made {
    int changes = 0;
    int last_fluent = -1;
  };
  rows_.resize(stride());
  std::vector<Made> made(1);
  std::vector<float> next(stride());
  for (int from = 0; from < listed() && made[from].changes < limit; ++from) {
    for (const Change& change : changes_) {
      if (change.fluent <= made[from].last_fluent) {
        continue;
      }
      if (listed() == most) {
        return false;
      }
      std::copy_n(rows_from(from), stride(), next.begin());
      apply(change, 1, std::span(next).subspan(TileStep::kFirstParameter));
      rows_.insert(rows_.end(), next.begin(), next.end());
      made.push_back({made[from].changes + 1, change.fluent});
    }
  }
  return true;
}

void ActionSet::apply(const Change& change, float priority, std::span<float> parameters) const {
  parameters[change.fluent] = 0;
  parameters[change.slot] =
      is_flag_[change.slot] != 0 ? 0.5F + (change.value - 0.5F) * (0.5F + 0.5F * priority) : change.value;
}

} // namespace gradplan
