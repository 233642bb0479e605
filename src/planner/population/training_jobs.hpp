#pragma once

#include "planner/search/setup.hpp"

namespace gradplan {

/// What plans and networks have in common: the programs, the batch, the optimizer and the seeds.
TrainingJob training_job(const Task& task, const Setup& setup, bool multipliers);
/// With the bounds of a plan's parameters.
TrainingJob plan_job(const Task& task, const Setup& setup, bool multipliers = false);
/// With what placement should expect of the search.
PlacementJob placement_job(const Task& task, const Setup& setup, TrainingJob training);

} // namespace gradplan
