#pragma once

// What the host and the kernels agree on. Pointers are to the kernel's precision unless typed.
// A tiled array holds, for each tile of rollouts or plans, one slot after another, each a value per lane.

namespace gradplan::kernel {

/// One member's hyper-parameters and statistics, as kernels read them. Changing them compiles nothing.
enum Setting : int {
  Sharpness,        ///< Of the sigmoids that replace comparisons.
  Hardness,         ///< How much of an exact step function replaces the smooth one in the forward pass.
  Sampling,         ///< How much of a discrete draw replaces its mean.
  ProbabilityFloor, ///< The least chance of a discrete action, so that a chain of them has a gradient.
  ExplorationBonus, ///< The reward for making a boolean state true.
  ExplorationSeed,  ///< Picks the states that earn that bonus.
  SampledShare,     ///< How much of a sampled action replaces its probability.
  Penalty,          ///< The augmented Lagrangian's weight.
  Margin,           ///< How far inside its constraints a plan is kept.
  Leak,             ///< How much of a gradient that would undo a clip passes through it.
  Weight,           ///< What this step's reward counts for; the kernel sets it.
  kSettingCount,
  Discount = kSettingCount,
  Spread,  ///< The standard deviation of the return, which scales a quantile's steps.
  Age,     ///< Epochs since the moments were cleared.
  Faulted, ///< Set by the kernel when a gradient was not a number.
  kPlanSettingCount,
};

/// A step's scalar outputs. Over a rollout the first four are summed, and the rest keep their first
/// value that is not zero.
enum Result : int {
  Reward,
  Illegal,
  Broken,
  Alive, ///< Whether the episode goes on after the step.
  IllegalCode,
  BrokenCode,
  FaultCode,
  kResultCount,
  FaultStep = kResultCount,
  kTotalCount,
};

/// An optimizer; see optimizer.hpp.
enum class Rule : int;
/// In the order of the public `Objective::Kind`.
enum class Risk : int { Mean, Cvar, MeanVariance, Entropic };

/// A plan starts with the level that a risk objective measures returns against; its steps follow.
constexpr int kPlanHeader = 1;
/// One counter gives a draw for a block of this many steps.
constexpr int kNoiseSteps = 4;

struct CommonArguments {
  const void* reals;
  const int* indices;
  /// See series.hpp.
  const void* series;
  /// The encoded start state, unless each rollout has its own.
  const void* initial;
  void* scratch;
  long long scratch_slots; ///< For each team.
  unsigned* barrier;
  /// Slots from one plan, or tile of plans, to the next.
  long long plan_slots;
  int plans;
  int samples;
  int horizon;
  unsigned seed;
  unsigned epoch;
};

/// Cuts every epoch short, so that the profiler can time the phases of the kernel that really trains.
/// Only a network has a phase between the backward sweep and the update, for its weights' gradient.
enum class Cut : int { None, AfterForward, AfterBackward, AfterGradient };

/// Where other devices have more samples of a plan, an epoch is two launches with a sum between them.
enum class EpochPart : int { Whole, Gradient, Update };

struct TrainArguments {
  CommonArguments common;
  /// Tiled over plans; one plan after another if the lanes share a plan.
  void* parameters;
  void* first_moments;
  void* second_moments;
  void* settings;
  /// A value for each slot of a step, or of a whole plan if the lanes share it. Rates are each plan's
  /// own; a negative one marks a multiplier, which takes plain steps.
  const void* rates;
  const void* lower;
  const void* upper;
  /// The gradient of each chunk of each shared plan, or the first step's of each tied tile.
  void* partial;
  /// What the prologue makes of each shared plan, if there is one.
  void* prepared;
  int chunks;
  int epochs;
  /// Steps between checkpoints.
  int segment;
  /// Whether the host updates the first step.
  int tied;
  double risk_parameter;
  Cut cut;
  /// Where this device's plans and samples start in the whole batch, and the samples that a plan has there.
  unsigned first_plan;
  unsigned first_sample;
  int all_samples;
  EpochPart part;
  /// Where `EpochPart::Gradient` leaves each plan's gradient.
  void* gradient;
  /// Epochs that `Age` does not count yet.
  int age;
};

enum class Recording : int { None, FirstRollout, AllRollouts };

struct RolloutArguments {
  CommonArguments common;
  const void* parameters;
  int plan_lanes; ///< How the parameters are tiled.
  int step_slots; ///< 0 repeats one step's parameters.
  /// Whether lanes hold different plans, or different samples of one.
  int across_plans;
  /// Tiled, with an encoded state for each plan, or without `across_plans`, for each sample; or null.
  const void* starts;
  int start_slots;
  /// Samples go round so many tiles of them, from this one on.
  unsigned start_tiles;
  unsigned first_start_tile;
  /// Sample `s` of plan `p` draws the noise numbered `first_sample + p * noise_stride + s`.
  unsigned first_sample;
  unsigned noise_stride;
  /// How often a step is drawn again while its action is illegal.
  int redraws;
  double discount;
  void* totals; ///< Tiled.
  /// For the first rollout a row a step; for all, tiled, with one step after another.
  void* record;
  Recording recording;
  /// Tiled: the gradient by each step's parameters, and then the adjoints of the start state.
  void* gradients;
  long long gradient_slots;
  /// Tiled, or null: for each step, the adjoints of its record and then a 1.
  const void* seeds;
  /// What a relaxed step reads.
  double settings[kSettingCount];
};

} // namespace gradplan::kernel
