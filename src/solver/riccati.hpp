#pragma once

#include "compiler/ground/columns.hpp"
#include "solver/smooth_model.hpp"

namespace gradplan {

/// The quadratic model of a part, with a step of the horizon in each lane.
struct NewtonSystem {
  NewtonSystem(const SmoothPart& part, int steps);

  /// As in `SmoothPart`.
  Columns derivatives;
  /// For each variable, its slope and what is added to its curvature.
  Columns gradient;
  Columns diagonal;
  /// The curvature along each row's gradient.
  Columns stiffness;
  /// What the dynamics give for each next state, less what the next step has.
  Columns defects;
};

/// Minimises a `NewtonSystem` under the linearised dynamics, in time linear in the horizon.
class Riccati {
public:
  Riccati(const SmoothPart& part, int steps);

  /// The backward pass. `damping` is added to each variable's curvature. It fails unless the minimum is
  /// unique.
  bool factor(const NewtonSystem& system, std::span<const double> damping, int horizon);
  /// The forward pass: the change of the variables, and the multipliers of the dynamics.
  void solve(const NewtonSystem& system, int horizon, Columns& change, Columns& costates);
  /// Completes `change`, whose states are given, with the actions that the gains ask for.
  void follow_gains(int step, std::span<double> change, bool with_offset) const;
  /// The square of the Newton decrement: twice what the model expects to gain.
  [[nodiscard]] double decrement() const { return decrement_; }

private:
  void load_stage(const NewtonSystem& system, std::span<const double> damping, int step);
  void add_cost_to_go(const NewtonSystem& system, int step);
  bool eliminate_actions(int step);

  const SmoothPart& part_;
  std::size_t actions_;
  std::size_t states_;
  /// The variables, and a last column for slopes.
  std::size_t width_;
  /// Where each function's entries start in the Jacobian.
  std::vector<std::size_t> starts_;
  /// The upper triangle of one stage's model.
  std::vector<double> stage_;
  std::vector<double> products_;
  std::vector<double> transposed_;
  std::vector<double> change_;
  /// For each step: the actions' rows of the triangular factor, and the cost to go with its slope.
  std::vector<double> factors_;
  std::vector<double> costs_to_go_;
  double decrement_ = 0;
};

} // namespace gradplan
