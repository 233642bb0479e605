#pragma once

#include "compiler/programs/simulation.hpp"

#include <gradplan/simulator.hpp>

namespace gradplan {

/// How many of the first episodes fit in what the options allow.
int recorded_episodes(const CheckedModel& model, int horizon, const EvaluationOptions& options);

/// Fills in a step's intermediate fluents and observation from the record of a detailed program.
void read_details(const CheckedModel& model, const Dynamics& dynamics, std::span<const double> record,
                  Step& step);

/// Adds the bounds of the states, and those of the actions at each recorded step.
void add_bounds(const CheckedModel& model, const Dynamics& dynamics, Evaluation& evaluation);

} // namespace gradplan
