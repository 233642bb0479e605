#pragma once

#include "planner/values/value_network.hpp"

namespace gradplan {

/// A learned value function, apart from the task that it was learned in.
struct ValueFunction {
  /// What it reads of the encoded state. The slot past that says whether the episode goes on.
  std::vector<int> slots;
  /// For each of those, as in `DecisionModel`.
  std::vector<float> origin;
  std::vector<float> units;
  ValueNetwork::Weights weights;
  /// Those that it was fitted to, which set the learning rate.
  int windows = 0;
  /// What its values charge for a step that breaks an invariant.
  double break_price = 0;
};

} // namespace gradplan
