#pragma once

#include "compiler/lower/dynamics.hpp"

namespace gradplan {

/// What a step records for a network to read at the next one.
struct Features {
  /// In the encoded state or observation.
  std::vector<int> slots;
  std::vector<Output> outputs;
};

/// The rows of the state that the outputs of `step` depend on.
Features state_features(const Dynamics& dynamics, const Program& step);
Features observed_features(const Dynamics& dynamics);
/// Adds these slots of the encoded action, which are in order. They are numbered after the observation's.
void add_action_features(const Dynamics& dynamics, const std::vector<int>& slots, Features& features);
/// Records the last `window` steps' features, the newest first. Before the first step they are zero.
Program with_window(Program program, const Dynamics& dynamics, int window);
/// Also records, from `offset` on, each series' values for so many steps from the next one on.
Program with_forecast(Program program, const Dynamics& dynamics, int offset, int steps);

} // namespace gradplan
