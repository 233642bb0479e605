#pragma once

// What the host and the round kernel agree on. That kernel does the work between epochs that touches whole
// plans or networks, so that they can stay on a GPU. It is the same for every problem.

#include "kernel/dimension.hpp"
#include "kernel/network_arguments.hpp"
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
  enum class Kind : int { Keep, Copy, Draw, ClearMoments, TakeGiven };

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
  double spread;
};

struct EditArguments {
  PlanArray parameters;
  /// Without slots where the optimizer has none.
  PlanArray first_moments;
  PlanArray second_moments;
  PlanArray settings;
  PlanRates rates;
  /// One plan, for `TakeGiven`.
  PlanArray given;
  /// No plan may be both copied and changed.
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

/// Adds to each plan's `Age`.
struct AgeArguments {
  PlanArray settings;
  int plans;
  int epochs;
};

/// Copies one network's rows. Where `from` has no slots, it writes zeros.
struct NetworkCopyArguments {
  struct Part {
    PlanArray from;
    PlanArray to;
  };

  Part parts[5];
  int from_row;
  int to_row;
};

/// Centres and scales the inputs of some networks by what they have read.
struct NormaliseArguments {
  PlanArray weights;
  PlanArray norms;
  /// As `NetworkArguments` has them, for so many episodes of each network.
  PlanArray moments;
  int samples;
  /// Booleans are only centred.
  const int* is_flag;
  int features;
  /// The first. That of a trained network is changed to compute what it did.
  LayerLayout layer;
  int trained;
  int first_row;
  int rows;
};

/// Reduces the totals of episodes to a score for each plan or network.
struct ScoreArguments {
  PlanArray totals;
  /// Whether a tile's lanes are members, rather than samples of one.
  int across_members;
  int members;
  int samples;
  Risk risk;
  double risk_parameter;
  Score* scores;
};

/// All that the host learns of a round's scores.
struct Standings {
  static constexpr int kBest = 3;

  /// The first plans of the ranking, and the score of the very first.
  int best[kBest];
  Score leader;
  /// The score with the highest value, whatever constraints it misses.
  Score highest;
  /// The first plan that is not a number or has lost its gradient, or -1, and its score.
  int faulty;
  Score faulty_score;
};

/// A population's scores, and its order by them.
struct Ranking {
  Score* scores;
  /// The plan in each place, best first, and the place of each plan.
  int* plans;
  int* places;
  int count;
};

struct RankArguments {
  const Score* tried;
  Ranking ranking;
  PlanArray settings;
  /// Whether a lost gradient makes a plan faulty. One that is lost in one of many samples does little harm.
  int needs_gradient;
  Standings* standings;
};

/// How one plan is trained, and for how long it has been.
struct Member {
  double values[kNetworkSettingCount];
  /// Rounds since it was started or copied, and for an explorer, how many it gets.
  int age;
  int lifetime;
  /// Whether it explores for one lifetime, though its place is not an explorer's.
  int explores_once;
  /// Whether the trainer lacks its latest values.
  int changed;
};

/// See `kPlanSelection`.
struct SelectionRules {
  int winner_ratio;
  int grace_rounds;
  int explorer_ratio;
  double least_lifetime;
  double most_lifetime;
  double multiplier_rate;
  double least_reach;
  double most_reach;
};

/// What stays the same in a population of plans.
struct PopulationTraits {
  SelectionRules rules;
  Dimension rate_factor;
  /// The first plan's rate, or with 0 the standard one, and the step of its booleans then.
  double hurried_rate;
  double hurried_bool_step;
  /// The chance that an explorer gets a bonus, and its largest size.
  double bonus_chance;
  double most_bonus;
  /// Scenarios must start alike, and train alike.
  int are_scenarios;
  /// Fixed epochs follow the gradient of the true return, and a risk weighs samples by that return. A further
  /// discount would change either.
  int keeps_discount;
  int needs_gradient;
};

/// Of an action fluent.
struct FieldTraits {
  int is_bool;
  int unbounded;
};

/// Decides what becomes of each plan, and writes that down as its edit.
enum class Selection : int {
  RestartAll,
  /// Losers become mutated copies of winners.
  ReplaceLosers,
  /// The better half move into the first rows.
  Halve,
  /// Faulty plans restart, and after `ReplaceLosers`, explorers whose time is over.
  RestartFaulty,
  RestartFaultyAndOld,
  /// The given plan replaces the last that is no explorer, or all that beat `bar`.
  ReplaceLast,
  ReplaceAboveBar,
  /// Gives the trainer the values that have changed, or all.
  SetChangedValues,
  SetAllValues,
  SetRiskLevels,
};

struct SelectArguments {
  Selection selection;
  int plans;
  Ranking ranking;
  Member* members;
  double* rate_factors;
  PlanEdit* edits;
  PlanArray settings;
  const PopulationTraits* traits;
  /// The hyper-parameters that a plan has.
  const Dimension* space;
  int dimensions;
  const FieldTraits* fields;
  int field_count;
  int horizon;
  unsigned long long seed;
  Score bar;
  /// A factor on the least reach of a drawn plan.
  double widening;
  double annealing;
  double reward_scale;
  double discount;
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

enum class RoundStep : int { Copy, Edit, Age, Score, Rank, Select, Propose, Settle, CopyNetwork, Normalise };

struct RoundArguments {
  RoundStep step;
  union {
    CopyArguments copy;
    EditArguments edit;
    AgeArguments age;
    ScoreArguments score;
    RankArguments rank;
    SelectArguments select;
    MoveArguments move;
    NetworkCopyArguments copy_network;
    NormaliseArguments normalise;
  };
};

} // namespace gradplan::kernel
