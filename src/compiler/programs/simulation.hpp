#pragma once

#include "compiler/lower/dynamics.hpp"

#include <algorithm>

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

/// What a planner's equality may be missed by where no doubles meet it, if its sides have this size together.
template <class Number> Number equality_tolerance(Number size) {
  using std::max;
  return max(4e-16 * size, 1e-9);
}

/// The exact step, whose parameters are the encoded action.
Program simulation_program(const CheckedModel& model, const Dynamics& dynamics, bool details = false);
/// The same with the means of its draws still there, and so ready to be relaxed.
Program unhardened_program(const CheckedModel& model, const Dynamics& dynamics);
/// The exact step, and the last values of its record say which invariants are broken. If it `is_lenient`, an
/// equality of reals holds within its tolerance.
Program played_program(const CheckedModel& model, const Dynamics& dynamics, bool details, bool is_lenient);
/// The exact step under an action drawn at random within its bounds and couplings.
Program random_policy_program(const CheckedModel& model, const Dynamics& dynamics, bool details = false);
/// Only the random action, recorded at 0.
Program random_action_program(const CheckedModel& model, const Dynamics& dynamics);
/// The `IllegalCode` of the action inputs, and as `Illegal` how far they are from being legal. It records
/// that distance again without the equalities that hold within their tolerance.
Program legality_program(const CheckedModel& model, const Dynamics& dynamics);
/// The same as `BrokenCode` and `Broken`, for the invariants after the step that the action inputs take.
Program invariant_program(const Dynamics& dynamics);
/// Records a margin for each comparison of reals that the constraints make, infinite where it does not apply,
/// and then their sizes. `is_equality` receives a flag for each.
Program margins_program(const Dynamics& dynamics, bool with_invariants, std::vector<char>& is_equality);
/// Records the lower bounds that the preconditions set on the encoded action, and then the upper ones.
Program bounds_program(const Dynamics& dynamics);

Span illegal_place(const CheckedModel& model, const Dynamics& dynamics, int code);

} // namespace gradplan
