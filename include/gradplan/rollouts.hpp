#pragma once

#include <gradplan/execution.hpp>
#include <gradplan/model.hpp>
#include <gradplan/simulator.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace gradplan {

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
};

/// Arrays that are laid out like the batch's.
struct RolloutResults {
  /// Discounted from each rollout's start.
  std::vector<double> returns;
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

  /// With `gradients`: those of each return. They are 0 for values that are not real, and pass through no
  /// comparison.
  std::vector<double> action_gradients;
  std::vector<double> start_gradients;
};

/// Runs batches of given actions in the exact model. `DeviceKind::Auto` means the CPU. Use one per thread.
class BatchSimulator {
public:
  explicit BatchSimulator(const Model& model, const Execution& execution = {});
  BatchSimulator(BatchSimulator&& other) noexcept;
  BatchSimulator& operator=(BatchSimulator&& other) noexcept;
  ~BatchSimulator();

  /// The first run with gradients, and the first without, compile a kernel for about that many rollouts.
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
