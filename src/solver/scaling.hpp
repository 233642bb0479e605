#pragma once

#include "solver/riccati.hpp"

namespace gradplan {

/// The usual sizes of a part's numbers, so that a solver's constants do not depend on the model's units.
struct Scaling {
  explicit Scaling(const SmoothPart& part);

  /// From the derivatives and functions at a start. The sizes of the actions must have been set.
  void measure(const SmoothPart& part, const Columns& point, const Columns& values,
               const Columns& derivatives, int horizon);

  std::vector<double> variables;
  /// How much each changes when the variables do by their sizes.
  std::vector<double> functions;
  /// The largest magnitude of each entry of the Jacobian.
  std::vector<double> slopes;
};

} // namespace gradplan
