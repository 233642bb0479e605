#pragma once

#include "engine/trainer.hpp"
#include "planner/search/pacer.hpp"

namespace gradplan {

// How many members a time limit affords. One plan that trains is worth more than many that never do.

/// Before anything is compiled, from the step's size. It errs high.
int likely_affordable_plans(const Task& task, const Setup& setup, const PlannerContext& context);
/// From costs that were measured with the setup's plans.
int affordable_plans(const Setup& setup, const Costs& costs);
/// What a network takes to be drawn, trained for an epoch and evaluated. It errs low.
double likely_network_seconds(const Trainer& trainer);

} // namespace gradplan
