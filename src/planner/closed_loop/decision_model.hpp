#pragma once

#include "compiler/programs/decision_step.hpp"
#include "planner/closed_loop/action_set.hpp"
#include "planner/closed_loop/value_network.hpp"

#include <cmath>

namespace gradplan {

inline double discounted_length(double discount, int steps) {
  return discount < 1 ? (1 - std::pow(discount, steps)) / (1 - discount) : steps;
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

/// What the parts of closed-loop search share. They step copies of its kernels.
struct DecisionModel {
  DecisionModel(const Task& task, DecisionStep given, ActionSet listed, const Backend& cpu);

  [[nodiscard]] int size() const { return transition.size(); }
  [[nodiscard]] int lanes() const { return sampled.lanes(); }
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
  TileStep sampled;
  TileStep expected;
  double discount;
  std::vector<float> origin;
  /// For numbers, about one over how far they move in a few steps.
  std::vector<float> units;
};

} // namespace gradplan
