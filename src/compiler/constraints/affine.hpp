#pragma once

#include "compiler/ir/graph.hpp"

#include <optional>

namespace gradplan {

/// Multiples of some slots of one action input, each added to a row.
struct AffineTerm {
  Value action;
  MapPtr to_action;
  MapPtr to_row;
  Value coefficient;
};

/// `constant` plus the terms. Neither it nor the coefficients read an action.
struct Affine {
  Value constant;
  std::vector<AffineTerm> terms;
};

/// The value as an affine function of the actions, if it is one.
std::optional<Affine> as_affine(Value value);

} // namespace gradplan
