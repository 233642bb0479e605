#pragma once

#include "compiler/ground/columns.hpp"
#include "compiler/ground/ground_model.hpp"
#include "solver/linear_builder.hpp"

#include <set>

namespace gradplan {

/// What to unroll. The columns are the ground model's, with a step in each lane.
struct LinearRequest {
  /// Encoded.
  std::span<const double> state;
  const Columns* data = nullptr;
  int horizon = 1;
  double discount = 1;
  /// Optional: how far inside each ground constraint to stay.
  const Columns* backoffs = nullptr;
  /// How far, as a share of their size, inequalities stay from where rounding could break them.
  double safety = 0;
  /// The ids of the kinks that get an integer. The others are relaxed.
  const std::set<int>* exact_kinks = nullptr;

  /// No action is larger than this, which is for boxes so wide that they drown the solver's tolerances.
  double reach = kInfinity;
  /// Whether squares are estimated by tangents, most closely near the reference plan.
  bool allows_squares = false;

  /// Optional: the actions of a plan, whose discrete choices are kept except in these steps and slots.
  const Columns* reference = nullptr;
  int first_free_step = 0;
  int last_free_step = -1;
  std::span<const char> free_slots = {};
};

/// A ground model over a horizon, as a mixed-integer linear program.
struct UnrolledModel {
  struct Kink {
    int id = 0;
    Linear argument;
    Linear result;
  };

  LinearBuilder builder;
  /// For each step, one for each slot.
  std::vector<Linear> actions;
  /// Those that are relaxed.
  std::vector<Kink> kinks;
};

/// Empty unless every step is piecewise linear in the actions and states, and the program is of moderate
/// size.
std::optional<UnrolledModel> unroll_linear(const GroundModel& ground, const LinearRequest& request);

/// The action for each slot that meets the preconditions and is nearest to the wanted one, or none if that
/// was not found. With linear preconditions, there then is none. `data` has the step in its first lane.
std::vector<double> nearest_legal_action(const GroundModel& ground, std::span<const double> state,
                                         const Columns& data, std::span<const double> wanted);

} // namespace gradplan
