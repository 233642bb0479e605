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
  if (plan.feedback.links.empty()) {
    clamp_steps(task, steps);
  }
}

Feedback fit_feedback(const Task& task, const StepPlan& plan, int first, int steps) {
  const Feedback& given = plan.feedback;
  Feedback fitted{given.states, {}, std::vector<double>(steps * given.states.size()), {}};
  std::vector<std::size_t> sources;
  for (std::size_t i = 0; i < given.links.size(); ++i) {
    const auto own = std::ranges::find(task.slots(), plan.slots[given.links[i].output], &PlanSlot::slot);
    if (own != task.slots().end()) {
      fitted.links.push_back({static_cast<int>(own - task.slots().begin()), given.links[i].state});
      sources.push_back(i);
    }
  }
  fitted.gains.resize(steps * sources.size());
  for (int step = 0; step < steps && (first + step) * given.links.size() < given.gains.size(); ++step) {
    std::copy_n(&given.expected[(first + step) * given.states.size()], given.states.size(),
                &fitted.expected[step * given.states.size()]);
    for (std::size_t i = 0; i < sources.size(); ++i) {
      fitted.gains[step * sources.size() + i] = given.gains[(first + step) * given.links.size() + sources[i]];
    }
  }
  return fitted;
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
