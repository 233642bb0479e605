#pragma once

#include "compiler/ground/ground_constraints.hpp"

namespace gradplan {

/// `value` times a factor that no real variable changes.
struct CostTerm {
  Value factor;
  Value value;
};

/// A cost as a sum, which shows the parts that do not interact and the kinks that are convex.
struct CostTerms {
  Value constant;
  std::vector<CostTerm> smooth;
  /// Each stands for `factor * max(value, 0)`, and no factor is negative.
  std::vector<CostTerm> hinges;
  /// Smooth terms too, whose factors are zero wherever the data make their kinks convex.
  std::vector<CostTerm> concave;
};

/// `varies` follows smooth dependence.
CostTerms split_cost(Value cost, Dependence& varies);

} // namespace gradplan
