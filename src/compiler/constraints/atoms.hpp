#pragma once

#include "compiler/lower/dynamics.hpp"

namespace gradplan {

/// One plain requirement: in each row where `guard` holds, `margin` must not be negative.
struct Atom {
  /// Reads no action.
  Value guard;
  Value margin;
  /// The size of what `margin` is the difference of, for tolerances.
  Value scale;
  /// The requirement itself, without the guard.
  Value holds;
  /// Whether a margin of zero breaks it.
  bool strict = false;
  Span span;
  /// Whether it is one side of an equality of reals.
  bool is_equality = false;
};

/// Splits a condition at conjunctions, `forall`, implications from the state, `abs`, `min` and `max`.
std::vector<Atom> split_into_atoms(const Condition& condition);

} // namespace gradplan
