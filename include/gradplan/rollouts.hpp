#pragma once

#include <gradplan/execution.hpp>
#include <gradplan/model.hpp>
#include <gradplan/simulator.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace gradplan {

/// How the discrete parts that an action or the state reaches are smoothed. Bools become
/// probabilities, and ints reals.
struct Relaxation {
  /// Of the sigmoids that replace comparisons of reals.
  double sharpness = 3;
  /// From 0 to 1: how much of the exact value of a comparison or a rounding, and of a discrete draw, replaces
  /// the smooth one. The slope is always the smooth one's.
  double hardness = 0;
  double sampling = 0;
};

/// Rollouts to run. Arrays go by rollout, then by step, and then by flat position.
struct RolloutBatch {
  int count = 1;
  int horizon = 1;
  /// They are taken as they are, legal or not.
  std::span<const double> actions = {};
  /// If empty, all start from the initial state.
  std::span<const double> starts = {};
  /// The step that each starts at, which matters only to series. If empty, 0.
  std::span<const int> first_steps = {};
  /// With the seed, this decides the draws.
  std::uint32_t noise = 0;
  /// Whether all meet the same draws, as a comparison wants.
  bool common_noise = false;
  /// Which results to add.
  bool trajectories = false;
  bool gradients = false;
  /// If given, the rollouts are those of the relaxed model.
  std::optional<Relaxation> relaxation = std::nullopt;

  /// Real non-fluents or series, by their positions, that get gradients and may be given other values.
  std::span<const std::size_t> non_fluents = {};
  /// A value for each rollout, step and one of those. If empty, the model's.
  std::span<const double> non_fluent_values = {};

  /// The derivatives of the caller's own function by the results of the same names, which makes the gradients
  /// that function's. Those past a termination are not read. Empty ones are 0, unless all are empty.
  std::span<const double> reward_seeds = {};
  std::span<const double> state_seeds = {};
  std::span<const double> observation_seeds = {};
};

/// Arrays that are laid out like the batch's.
struct RolloutResults {
  /// Discounted from each rollout's start.
  std::vector<double> returns;
  /// Relaxed rollouts check no constraint, and take every step: a termination only fades their rewards.
  /// The steps taken, and whether the last met a termination.
  std::vector<int> steps;
  std::vector<std::uint8_t> terminated;
  /// How many steps had an illegal action, and how many broke an invariant.
  std::vector<int> illegal;
  std::vector<int> broken;

  /// With `trajectories`: what follows each step. Past a termination the state stays, and the rest are 0.
  std::vector<double> rewards;
  std::vector<double> states;
  std::vector<double> observations;

  /// With `gradients`: those of each return, or of what the seeds stand for. They are 0 for enums and
  /// objects. Unless relaxed, they are also 0 for bools and ints, and pass through no comparison.
  std::vector<double> action_gradients;
  std::vector<double> start_gradients;
  /// By each of the batch's `non_fluents`: its value at each step, and as one constant for the whole rollout.
  std::vector<double> series_gradients;
  std::vector<double> non_fluent_gradients;
};

/// Runs batches of given actions. `DeviceKind::Auto` means the CPU. Use one per thread.
class BatchSimulator {
public:
  explicit BatchSimulator(const Model& model, const Execution& execution = {});
  BatchSimulator(BatchSimulator&& other) noexcept;
  BatchSimulator& operator=(BatchSimulator&& other) noexcept;
  ~BatchSimulator();

  /// The first run that asks for other results or `non_fluents` compiles a kernel, for about that many
  /// rollouts.
  RolloutResults run(const RolloutBatch& batch);

private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

/// The fixed bounds that the invariants set on each state fluent.
std::vector<Range> state_bounds(const Model& model);
/// Those that the preconditions set on each action fluent, whatever the state.
std::vector<Range> action_bounds(const Model& model);

} // namespace gradplan
