#pragma once

#include "compiler/ground/ground_constraints.hpp"

namespace gradplan {

/// A derivative that is not always zero.
struct Partial {
  /// An input from `Array::State` or `Array::Action`.
  Value variable;
  Value value;
};

/// The derivatives of a node of one row, by reverse accumulation over what it depends on.
std::vector<Partial> partials(Value node, Dependence& varies);

} // namespace gradplan
