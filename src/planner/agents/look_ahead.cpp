#include "planner/agents/look_ahead.hpp"

#include <algorithm>

namespace gradplan {
namespace {

bool is_automatic(const Setup& setup, const Budget& budget) {
  return setup.is_online() && setup.options.look_ahead == 0 && !budget.epochs;
}

} // namespace

int affordable_horizon(const Setup& setup, const Budget& budget, const Costs& costs) {
  const double steps =
      budget.seconds.value_or(kInfinity) / kLookAhead.least_epochs / (costs.epoch * setup.members);
  if (!is_automatic(setup, budget) || !(steps < setup.look_ahead)) {
    return setup.look_ahead;
  }
  const double least_round =
      costs.epoch * setup.members +
      costs.evaluation * shape_round(setup, budget, 1).evaluated_rollouts(setup.members);
  const bool fits = kLookAhead.least_steps * least_round < *budget.seconds;
  return static_cast<int>(std::max(steps, fits ? kLookAhead.least_steps : 1));
}

} // namespace gradplan
