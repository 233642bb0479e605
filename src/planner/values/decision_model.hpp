#pragma once

#include "compiler/programs/decision_step.hpp"
#include "planner/values/action_set.hpp"
#include "planner/values/value_function.hpp"

#include <cmath>

namespace gradplan {

inline double discounted_length(double discount, int steps) {
  return discount < 1 ? (1 - std::pow(discount, steps)) / (1 - discount) : steps;
}

inline Backend in_f32(Backend backend) {
  backend.f64 = false;
  return backend;
}

/// Where a decision is made.
struct Root {
  /// The encoded state, or several that are equally likely, one after another.
  std::span<const double> states;
  int count = 1;
  /// Those that are left.
  int steps = 0;

  [[nodiscard]] std::span<const double> state(int index) const {
    const std::size_t size = states.size() / count;
    return states.subspan(index * size, size);
  }
};

/// Why single steps of this task cannot be searched or learned from, or null if they can.
const char* why_no_decision_model(const Task& task, const DecisionStep& transition, bool needs_f64);

/// What the graph and the learned values share. They step copies of its kernels.
struct DecisionModel {
  /// With no `cpu`, the mean step is interpreted.
  DecisionModel(const Task& task, DecisionStep given, const Backend* cpu);

  /// Compiles the step that draws, and measures the units with it.
  void prepare_sampling(const Backend& cpu);
  /// Takes a function's origin and units, and returns its network for this model's states. Those that it
  /// lacks get no weight.
  ValueNetwork adopt(const ValueFunction& function);

  [[nodiscard]] int size() const { return transition.size(); }
  [[nodiscard]] int lanes() const { return expected.lanes(); }
  /// What a value network reads of a state's value. It is zero at the initial one, and numbers far from that
  /// grow slowly.
  [[nodiscard]] float feature(int slot, float value) const {
    const float distance = (value - origin[slot]) * units[slot];
    return transition.is_flag[slot] != 0 ? distance : distance / std::sqrt(1 + std::abs(distance) / 4);
  }
  /// Those that are not zero of one lane of a tile's slots. `room` has `size()`.
  std::span<Feature> features(const float* slots, int lane, std::span<Feature> room) const;
  /// What a reward of 1 at each of so many steps is worth.
  [[nodiscard]] double length(int steps) const { return discounted_length(discount, steps); }

  DecisionStep transition;
  ActionSet actions;
  TileStep expected;
  std::unique_ptr<TileStep> sampled;
  /// Null if the model has none.
  std::shared_ptr<const SeriesTable> series;
  double discount;
  /// The share of the states that are not bools.
  double numbers;
  std::vector<float> origin;
  /// For numbers, about one over how far they move in a few steps.
  std::vector<float> units;
};

} // namespace gradplan
