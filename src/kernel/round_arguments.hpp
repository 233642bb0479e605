#pragma once

// What the host and the round kernel agree on. That kernel does the work between epochs that touches whole
// plans, so that they can stay on a GPU. It is the same for every problem.

#include "kernel/arguments.hpp"
#include "kernel/score.hpp"

namespace gradplan::kernel {

/// A tiled array whose rows are plans.
struct PlanArray {
  void* data;
  long long slots;
  int lanes;
  int step_slots;
};

/// One parameter of a step.
struct ActionSlot {
  enum class Kind : int { Real, Int, Bool, Object };

  double lower;
  double upper;
  /// Where random values are drawn from.
  double start_lower;
  double start_upper;
  double default_value;
  double range;
  Kind kind;
  /// Its fluent, which of that fluent's groundings it belongs to, and how many there are.
  int field;
  int object;
  int objects;
  /// Whether the range of its fluent is a guess.
  int unbounded;
};

/// Copies the first `width` slots of `horizon` steps, in the order of the steps.
struct CopyArguments {
  PlanArray from;
  PlanArray to;
  /// With -1, each plan comes from the row of its own number.
  int from_row;
  int from_step;
  int first_row;
  int row_step;
  int rows;
  int width;
  int horizon;
  /// Unless null, each value is clamped to its slot's bounds.
  const ActionSlot* bounds;
};

/// A trainer's learning rates. A negative one marks a multiplier.
struct PlanRates {
  /// A row holds one step's, or if `steps` is above 0, a plan of so many and the rate of its level.
  PlanArray rows;
  int steps;
  double level_rate;
};

/// What is to become of one plan.
struct PlanEdit {
  enum class Kind : int { Keep, Copy, Draw, ClearMoments };

  Kind kind;
  int from;
  /// A drawn value is held until it changes, with this chance a step, and goes a share `reach` of the way
  /// from the default. If it `stretches`, a rate factor widens the ranges that are guesses.
  double change;
  double reach;
  int stretches;
  int sets_rates;
  unsigned long long seed;
  /// A share of each action's range, and the plain step of the multipliers.
  double rate;
  double multiplier_rate;
  /// A risk objective's.
  int sets_level;
  double level;
};

struct EditArguments {
  PlanArray parameters;
  /// Without slots where the optimizer has none.
  PlanArray first_moments;
  PlanArray second_moments;
  PlanRates rates;
  const PlanEdit* edits;
  /// A factor for each plan and fluent.
  const double* rate_factors;
  int fields;
  const ActionSlot* slots;
  int actions;
  int plans;
  int horizon;
  int longest_horizon;
  /// If above 0, the rate of every action.
  double fixed_rate;
};

/// Reduces the totals of `RolloutArguments` to a score for each plan.
struct ScoreArguments {
  const void* totals;
  int lanes;
  int across_plans;
  int plans;
  int samples;
  double variance_weight;
  Score* scores;
};

/// What a local move changed: some steps of one slot, or with -1, of all.
struct Patch {
  int first;
  int last;
  int slot;
};

struct Patches {
  static constexpr int kMost = 8;

  int count;
  Patch items[kMost];
};

/// The chances that make a local move; see `kMoveChances`.
struct MoveChances {
  double takeover;
  double merge;
  double crossover;
  double change;
  double skip;
  double insert;
  double further_change;
  double least_shift;
  double within_plan;
  double whole_steps;
  double from_first_step;
  int tournament;
};

/// Each chain of the local search has a plan, and a candidate that differs from it only between a proposal
/// and its settlement.
struct MoveArguments {
  PlanArray plans;
  PlanArray candidates;
  /// The one plan that all began with.
  PlanArray start;
  PlanArray donors;
  int donor_count;
  Score* scores;
  const Score* tried;
  Patches* patches;
  const ActionSlot* slots;
  int actions;
  int chains;
  int horizon;
  unsigned long long seed;
  MoveChances chances;
};

enum class RoundStep : int { Copy, Edit, Score, Propose, Settle };

struct RoundArguments {
  RoundStep step;
  union {
    CopyArguments copy;
    EditArguments edit;
    ScoreArguments score;
    MoveArguments move;
  };
};

} // namespace gradplan::kernel
