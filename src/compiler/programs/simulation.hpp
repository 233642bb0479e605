#pragma once

#include "compiler/lower/dynamics.hpp"

namespace gradplan {

/// Where a simulation records a step's values, all encoded. The reward is at 0.
struct RecordLayout {
  explicit RecordLayout(const Dynamics& dynamics)
      : observation(next + dynamics.state_encoding.size()),
        action(observation + dynamics.observation_encoding.size()),
        intermediate(action + dynamics.action_encoding.size()) {}

  int next = 1;
  int observation;
  /// Recorded only where the program chooses it.
  int action;
  /// Recorded only with `details`.
  int intermediate;
};

// A result code is one more than the index of the first precondition, invariant or fault that applies.
// max-nondef-actions counts as the last precondition.

/// The exact step, whose parameters are the encoded action.
Program simulation_program(const CheckedModel& model, const Dynamics& dynamics, bool details = false);
/// The exact step under an action drawn at random within its bounds and couplings.
Program random_policy_program(const CheckedModel& model, const Dynamics& dynamics, bool details = false);
/// Only the random action, recorded at 0.
Program random_action_program(const CheckedModel& model, const Dynamics& dynamics);
/// The `IllegalCode` of the action inputs, and as `Illegal` how far they are from being legal.
Program legality_program(const CheckedModel& model, const Dynamics& dynamics);
/// The `BrokenCode` of the step that the action inputs take, and as `Broken` by how much.
Program invariant_program(const Dynamics& dynamics);
/// Records the lower bounds that the preconditions set on the encoded action, and then the upper ones.
Program bounds_program(const Dynamics& dynamics);

Span illegal_place(const CheckedModel& model, const Dynamics& dynamics, int code);

} // namespace gradplan
