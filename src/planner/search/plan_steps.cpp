#include "planner/search/plan_steps.hpp"

#include "planner/policy/policy_data.hpp"

#include <algorithm>

namespace gradplan {

void fill_no_op(const Task& task, std::span<double> steps) {
  const std::size_t width = std::min(task.slots().size(), steps.size());
  std::ranges::transform(std::span(task.slots()).first(width), steps.begin(), &PlanSlot::default_value);
  for (std::size_t at = width; at < steps.size(); at += width) {
    std::ranges::copy(steps.first(width), steps.subspan(at).begin());
  }
}

void clamp_steps(const Task& task, std::span<double> steps) {
  for (auto value = steps.begin(); value != steps.end();) {
    for (const PlanSlot& slot : task.slots()) {
      *value = std::clamp(*value, slot.lower, slot.upper);
      ++value;
    }
  }
}

void fit_plan(const Task& task, const StepPlan& plan, int first, std::span<double> steps) {
  fill_no_op(task, steps);
  const std::vector<PlanSlot>& slots = task.slots();
  for (std::size_t given = 0; given < plan.slots.size(); ++given) {
    const auto own = std::ranges::lower_bound(slots, plan.slots[given], {}, &PlanSlot::slot);
    if (own == slots.end() || own->slot != plan.slots[given]) {
      continue;
    }
    std::size_t from = first * plan.slots.size() + given;
    for (std::size_t to = own - slots.begin(); to < steps.size() && from < plan.parameters.size();
         to += slots.size(), from += plan.slots.size()) {
      steps[to] = plan.parameters[from];
    }
  }
  clamp_steps(task, steps);
}

StepPlan no_op_plan(const Task& task, int horizon) {
  StepPlan plan;
  for (const PlanSlot& slot : task.slots()) {
    plan.slots.push_back(slot.slot);
  }
  plan.parameters.resize(plan.slots.size() * horizon);
  fill_no_op(task, plan.parameters);
  return plan;
}

} // namespace gradplan
