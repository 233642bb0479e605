#pragma once

#include "planner/values/action_values.hpp"

namespace gradplan {

/// Takes the action that a value function rates highest. It needs no compiler and, once built, allocates
/// nothing.
class GreedyPolicy {
public:
  /// The task must outlive this.
  GreedyPolicy(const Task& task, const ValueFunction& function);

  /// A parameter for each of the task's slots, in an encoded state with so many steps left.
  void act(std::span<const double> state, int steps, std::span<double> parameters);

private:
  DecisionModel model_;
  ValueNetwork network_;
  ActionValues values_;
  Tile state_;
  Tile action_;
};

} // namespace gradplan
