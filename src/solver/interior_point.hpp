#pragma once

#include "compiler/ground/lane_evaluator.hpp"
#include "solver/barriers.hpp"
#include "solver/scaling.hpp"

namespace gradplan {

/// Where a smooth problem starts. The columns are the ground model's, with a step in each lane.
struct SmoothStart {
  const Columns* parameters = nullptr;
  const Columns* states = nullptr;
  const Columns* actions = nullptr;
  /// Optional: how far inside each ground constraint to stay.
  const Columns* backoffs = nullptr;
  int horizon = 1;
  double discount = 1;
  /// The barrier's first weight, in costs of a step. A small one stays near the start.
  double barrier = 0;
  /// Whether the states are to be simulated from the actions.
  bool simulates = false;
};

/// A primal-dual interior-point method with multiple shooting and a filter line search. The states are
/// variables, so an unstable plant is no harder than a stable one. Once built, it allocates nothing.
class InteriorPoint {
public:
  /// The part must outlive it. `steps` is the longest horizon.
  InteriorPoint(const SmoothPart& part, const std::vector<PlanSlot>& slots, int steps);

  void start(const SmoothStart& start);
  /// One Newton step. False once it has converged or given up.
  bool iterate();

  /// Whether it has ended at a local minimum, which may still miss its rows.
  [[nodiscard]] bool has_converged() const { return has_converged_; }
  /// Whether a local minimum is the global one.
  [[nodiscard]] bool is_convex() const { return is_convex_; }
  /// Whether the states follow from the actions, as they may not if it gave up.
  [[nodiscard]] bool is_consistent() const;
  /// Whether an action has no effect at a step.
  [[nodiscard]] bool is_idle(int action, int step) const;
  /// The estimated distance from that minimum, as a share of the cost.
  [[nodiscard]] double residual() const { return residual_; }
  [[nodiscard]] double cost() const;
  /// The most that a constraint is missed by, as a share of its size.
  [[nodiscard]] double violation() const;

  void write(Columns& states, Columns& actions) const;
  /// How each action of a step should change with one state. Valid until the next call.
  std::span<const double> gains(int step, int state);

private:
  /// What the filter compares: the weighted residuals of the equations, and the barrier function.
  struct Merit {
    double infeasibility = 0;
    double objective = 0;
  };
  /// A finite side of an action's box.
  struct Side {
    int action = 0;
    double sign = 1;
    double limit = 0;

    [[nodiscard]] double slack(double value) const { return sign * (value - limit); }
  };

  [[nodiscard]] std::span<ElasticRow> row(std::size_t index) {
    return std::span(rows_).subspan(index * point_.stride(), horizon_);
  }
  [[nodiscard]] std::span<const ElasticRow> row(std::size_t index) const {
    return std::span(rows_).subspan(index * point_.stride(), horizon_);
  }
  [[nodiscard]] double row_size(std::size_t index) const { return scaling_.functions[first_row_ + index]; }
  [[nodiscard]] double final_barrier() const;
  [[nodiscard]] bool has_kinks() const { return part_.has_kinks || is_concave_; }

  // In interior_start.cpp.
  void bind(LaneEvaluator& evaluator, const Columns& point, int lane = 0) const;
  void evaluate(const Columns& point, Columns& functions);
  void differentiate();
  void keep_inside(int step, double share);
  void simulate(bool with_gains);
  void choose_scales(const SmoothStart& start);
  void set_prices(const SmoothStart& start);
  void set_barrier(double barrier);
  void centre();
  /// As closely as execution asks.
  [[nodiscard]] bool meets_equalities() const;

  void build_system();
  bool factor();
  StepLimits find_step();
  [[nodiscard]] Merit merit(const Columns& point, const Columns& functions, double share) const;
  [[nodiscard]] bool is_acceptable(const Merit& trial, const Merit& now, double share, double slope);
  /// The share of the step that it took, or 0.
  double search_line(const StepLimits& limits);
  void take_step(double share, double dual_share);
  bool raise_prices();
  bool recover();
  [[nodiscard]] bool has_diverged() const;

  const SmoothPart& part_;
  std::size_t actions_;
  std::size_t first_row_;
  LaneEvaluator functions_of_;
  LaneEvaluator derivatives_of_;
  const Columns* parameters_ = nullptr;
  int horizon_ = 0;

  /// The variables and the functions there, now and at the line search's trial.
  Columns point_;
  Columns functions_;
  Columns trial_point_;
  Columns trial_functions_;
  Columns change_;
  /// For each function. The cost's is the step's discount over `unit_`.
  Columns multipliers_;
  Columns costates_;
  Columns smoothing_;
  std::vector<Side> sides_;
  Columns side_multipliers_;
  std::vector<ElasticRow> rows_;
  /// One number for each row and step, of whatever is being summed.
  Columns row_sums_;
  NewtonSystem system_;
  Riccati riccati_;
  Scaling scaling_;
  std::vector<double> damping_;
  std::vector<double> stage_;
  std::vector<Merit> filter_;

  /// The usual size of a step's cost.
  double unit_ = 1;
  double barrier_ = 0;
  double most_barrier_ = 0;
  /// How many logarithms the barrier has, and at least one for each step.
  double terms_ = 1;
  double price_ = 0;
  /// The latest damping that made the system convex, and whether this iteration needed any.
  double last_damping_ = 0;
  double least_damping_ = 0;
  bool is_damped_ = false;
  double first_infeasibility_ = 0;
  double residual_ = kInfinity;

  int iterations_ = 0;
  int failures_ = 0;
  int idle_iterations_ = 0;
  bool has_converged_ = false;
  bool is_convex_ = false;
  /// Whether these data make one of the part's kinks concave.
  bool is_concave_ = false;
  bool has_gains_ = false;
};

} // namespace gradplan
