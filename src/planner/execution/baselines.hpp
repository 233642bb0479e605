#pragma once

#include "planner/execution/episodes.hpp"
#include "runtime/backend.hpp"

namespace gradplan {

/// Scores the no-op or the random policy: in batches on a compiled device, or with the interpreter.
Evaluation evaluate_baseline(const CheckedModel& model, const Dynamics& dynamics, const Backend& backend,
                             Baseline policy, const EpisodeOptions& options);

/// Whether a draw can reach the reward or a termination.
bool draws_noise(const Dynamics& dynamics);
/// The devices to try, in order, for simulating this many steps in all.
std::vector<DeviceKind> simulation_devices(const Dynamics& dynamics, double steps,
                                           const Execution& execution);

} // namespace gradplan
