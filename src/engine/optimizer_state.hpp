#pragma once

#include <gradplan/planner.hpp>

#include <vector>

namespace gradplan {

/// What an optimizer remembers of one member. There is a moment for each parameter, in the order of a saved
/// policy; `first_moments` is empty if the optimizer has none.
struct OptimizerState {
  Optimizer optimizer = Optimizer::Adam;
  /// Since the moments were cleared.
  double epochs = 0;
  std::vector<float> first_moments;
  std::vector<float> second_moments;
};

} // namespace gradplan
