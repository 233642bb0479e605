#pragma once

#include "engine/training_job.hpp"
#include "placement/choice.hpp"

namespace gradplan {

/// The work that follows a stretch of epochs.
struct RoundShape {
  /// Samples that each member is evaluated on; 0 if members are not evaluated.
  int evaluation_samples = 0;
  /// How many of the best challenge the incumbent, and on how many samples.
  int challengers = 0;
  int comparison_samples = 0;
  /// Whether losers are replaced, which takes parameters and moments to the host and back.
  bool selects = false;
  /// Batches of local moves, the plans in a batch, and the samples for each.
  double move_batches = 0;
  int move_plans = 0;
  int move_samples = 0;

  [[nodiscard]] bool evaluates() const { return evaluation_samples > 0; }
  [[nodiscard]] double evaluated_rollouts(int members) const {
    return 1.0 * members * evaluation_samples + (challengers + 1.0) * comparison_samples;
  }
};

/// How a search can go on on a GPU that starts while the CPU plans.
struct Mobility {
  enum class Moves { Never, WithinBudget, BetweenDecisions };

  Moves moves = Moves::Never;
  /// Where a GPU has a wider batch, the epoch that still leaves enough of them. Otherwise 0.
  double longest_wide_epoch = 0;
  /// Whether decisions go on past the workload's.
  bool is_endless = false;

  [[nodiscard]] bool widens() const { return longest_wide_epoch > 0; }
};

/// All that placement and the profile know of a search.
struct PlacementJob {
  TrainingJob training;
  Start start;
  Workload workload;
  /// A typical one.
  RoundShape round;
  Execution execution;
  Mobility mobility = {};

  /// Whether the CPU can evaluate what a GPU trains. Each lays out a network's weights in its own way.
  [[nodiscard]] bool can_split() const { return !training.network && round.evaluates(); }
};

} // namespace gradplan
