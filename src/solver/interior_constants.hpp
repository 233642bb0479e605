#pragma once

namespace gradplan {

/// Costs are in units of a step's, and variables and rows in units of their sizes.
constexpr struct {
  /// It has converged when it expects to gain less than this share of the cost. A line search that fails in
  /// the noise of rounding settles for the second.
  double tolerance = 1e-7;
  double acceptable = 1e-5;
  double feasible = 1e-7;
  /// An iterate that is further from its equations is of no use as a plan.
  double consistent = 1e-2;
  double diverged = 1e11;
  int most_iterations = 400;
  int most_failures = 6;

  /// The factor on the barrier's weight once a subproblem is solved, and after a whole step.
  double barrier_decay = 0.2;
  double quick_barrier_decay = 0.03;
  /// It grows by a factor, up to a multiple of the first, where a whole step would go so many times as far as
  /// a boundary, and the error is so many times what the barrier itself causes.
  double barrier_growth = 3;
  double most_barrier_growth = 100;
  double jammed = 4;
  double far = 10;
  /// The share of the way to a boundary that a step may go.
  double boundary_share = 0.995;

  /// The first price of missing a row, its factor when that is too low, and its limit. Illegal actions cost
  /// more.
  double first_price = 100;
  double price_growth = 30;
  double most_price = 1e7;
  double precondition_factor = 30;
  /// Inequalities are kept by this much more, so that rounding breaks none.
  double safety = 1e-10;
  /// In the model's units. An equality beside such a row must still hold within its tolerance.
  double most_safety = 4e-10;
  /// Every row gives way this much, which keeps dependent rows solvable.
  double compliance = 1e-9;

  /// Curvature that every variable gets, and the first that is tried where the system is not convex.
  double base_damping = 1e-11;
  double first_damping = 1e-4;
  double most_damping = 1e12;
} kInterior;

} // namespace gradplan
