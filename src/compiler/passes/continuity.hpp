#pragma once

#include "compiler/ir/program.hpp"

#include <span>

namespace gradplan {

/// Where a program may be tried: its encoded initial state, and a finite box of parameters.
struct ProbeRegion {
  std::span<const double> state;
  std::span<const double> lower;
  std::span<const double> upper;
};

/// The comparisons of reals that only choose between branches which meet at the threshold, as in a
/// piecewise-linear cost. Found by crossing each threshold in states that random actions lead to.
NodeTable<bool> continuous_comparisons(const Program& program, const ProbeRegion& region);

} // namespace gradplan
