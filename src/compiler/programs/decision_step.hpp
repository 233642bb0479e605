#pragma once

#include "compiler/programs/task.hpp"

#include <algorithm>

namespace gradplan {

/// Single steps of a task for closed-loop search, over the states that matter, which are numbered from 0.
struct DecisionStep {
  /// What a step records. The next states follow, and then the drawn observation, if there is one.
  enum Record : std::uint8_t { Reward, Illegal, Broken, LogLikelihood, Misses, Next };

  /// Each state's place in the encoded state, and whether it is a bool.
  std::vector<int> slots;
  std::vector<char> is_flag;
  /// Each state's part, of those that never affect each other.
  std::vector<int> parts;
  /// The state that says that the episode goes on, or -1.
  int alive = -1;
  Program sampled;
  /// Records the mean reward and the means of the next states. Empty with observations.
  Program expected;
  /// Whether those are the chances of independent bools, or certain.
  bool is_independent = false;
  /// Whether a draw affects the step's reward or an invariant.
  bool has_random_result = false;
  /// Whether it compares or rounds reals, or has extreme numbers, where f32 may decide otherwise than f64.
  bool has_thresholds = false;

  [[nodiscard]] int size() const { return static_cast<int>(slots.size()); }
  /// Takes the states that matter from an encoded state.
  void compact(std::span<const double> encoded, std::span<float> state) const {
    std::ranges::transform(slots, state.begin(), [&](int slot) { return static_cast<float>(encoded[slot]); });
  }
};

/// As if the state were seen.
DecisionStep make_decision_step(const Task& task);
/// An encoded observation follows the parameters, and the step records how likely that is.
DecisionStep make_observed_step(const Task& task);

/// The step of a particle filter, over the whole encoded state, which it records. Its parameters are an
/// encoded action and an encoded observation, and its results are the `Likelihood`: `log` as `Reward`,
/// `misses` as `Illegal` and `distance` as `Broken`.
Program filter_program(const Dynamics& dynamics);

} // namespace gradplan
