#pragma once

#include "compiler/constraints/affine.hpp"
#include "compiler/constraints/atoms.hpp"

namespace gradplan {

/// For bools and one-hot slots: whether each must be set, and whether it may be.
struct Interval {
  Value lower;
  Value upper;
};

/// The bounds of one field of the action.
struct Bounds {
  /// From non-fluents alone.
  Interval box;
  /// The box, tightened by the state.
  Interval now;
};

/// Linear constraints `form >= 0` on several actions, with each slot in at most one row, that decoding
/// projects onto.
struct Coupling {
  Affine form;
  Value guard;
  /// For max-nondef-actions: a number that differs from its default counts as one.
  bool counts = false;
};

/// A requirement that a plan can break.
struct Check {
  /// Rows that are not guarded have a margin of zero.
  Value margin;
  Value broken;
  Value scale;
  bool invariant = false;
  /// Whether decoding a plan's parameters meets it wherever it can. The rest need multipliers.
  bool projected = false;
  Span span;
};

struct Constraints {
  /// One for each field of the action.
  std::vector<Bounds> bounds;
  std::vector<Coupling> couplings;
  std::vector<Check> checks;
  /// Whether a precondition makes two reals equal.
  bool has_equalities = false;
  /// The first precondition that leaves an action no value in any state, and that action's slot.
  std::optional<std::pair<Span, int>> contradiction;
};

/// Classifies every constraint but max-nondef-actions as a bound, a coupling or a check.
/// An invariant that is affine in one action becomes a bound.
Constraints analyse_constraints(const Dynamics& dynamics, bool with_invariants);

} // namespace gradplan
