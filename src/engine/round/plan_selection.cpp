#include "engine/round/plan_selection.hpp"

#include "engine/round/action_slots.hpp"

#include <numeric>

namespace gradplan {
namespace {

std::vector<kernel::FieldTraits> field_traits(const Task& task) {
  std::vector<kernel::FieldTraits> fields;
  for (const bool unbounded : unbounded_fluents(task)) {
    const bool is_bool = task.dynamics().actions[fields.size()]->type == ValueKind::Bool;
    fields.push_back({is_bool ? 1 : 0, unbounded ? 1 : 0});
  }
  return fields;
}

std::vector<int> in_order(int plans) {
  std::vector<int> numbers(plans);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

} // namespace

PlanSelection::PlanSelection(const Task& task, PlanEdits& edits, int plans,
                             const kernel::PopulationTraits& traits, std::span<const kernel::Dimension> space)
    : edits_(edits), traits_(edits.round(), {traits}), space_(edits.round(), {space.begin(), space.end()}),
      fields_(edits.round(), field_traits(task)), members_(edits.round(), std::vector<kernel::Member>(plans)),
      scores_(edits.round(), std::vector<Score>(plans)), plans_(edits.round(), in_order(plans)),
      places_(edits.round(), in_order(plans)), standings_(edits.round(), std::vector<kernel::Standings>(1)),
      ranked_(plans) {}

const kernel::Standings& PlanSelection::rank(const Score* scores, int plans) {
  ranked_ = plans;
  edits_.round().rank(
      {scores, ranking(), edits_.settings(), traits_.items[0].needs_gradient, standings_.address()});
  return standings_.fetch(1)[0];
}

const kernel::Standings& PlanSelection::rank(std::span<const Score> scores) {
  std::ranges::copy(scores, scores_.items.begin());
  return rank(scores_.send(), static_cast<int>(scores.size()));
}

void PlanSelection::select(kernel::SelectArguments arguments) {
  arguments.edits = edits_.next_edits(arguments.plans).address();
  arguments.ranking = ranking();
  arguments.members = members_.address();
  arguments.rate_factors = edits_.rate_factors().address();
  arguments.settings = edits_.settings();
  arguments.traits = traits_.address();
  arguments.space = space_.address();
  arguments.dimensions = static_cast<int>(space_.items.size());
  arguments.fields = fields_.address();
  arguments.field_count = static_cast<int>(fields_.items.size());
  edits_.round().select(arguments);
  ranked_ /= arguments.selection == kernel::Selection::Halve ? 2 : 1;
}

void PlanSelection::take_over(PlanSelection& other) {
  take_members(other, in_order(static_cast<int>(members_.items.size())));
  ranked_ = other.ranked_;
  std::ranges::copy(other.ranked_plans(), plans_.items.begin());
  plans_.send();
}

void PlanSelection::take_members(PlanSelection& other, std::span<const int> plans) {
  edits_.flush();
  members_.take(other.members_, plans, 1);
  edits_.rate_factors().take(other.edits_.rate_factors(), plans, fields_.items.size());
}

} // namespace gradplan
