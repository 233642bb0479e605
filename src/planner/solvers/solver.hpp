#pragma once

#include "planner/population/plan_population.hpp"
#include "planner/solvers/solutions.hpp"

namespace gradplan {

/// What the solvers of a search share.
struct SolverContext {
  Search& search;
  PlanPopulation& population;
  Solutions& solutions;
  const GroundModel& ground;
  /// The ground model's, for the search's start and without noise.
  Columns data;
  /// How far inside each constraint to stay at each step, for the noise.
  Columns backoffs;
  /// For a solver to use within one call.
  GroundPath path;
  /// Whether a long call should end.
  std::function<bool()> should_stop = {};
  /// The same, sooner, for one that can be taken up again.
  std::function<bool()> should_pause = {};
  /// Whether the population has had a round of this budget.
  bool has_population_run = false;
};

/// A way to find a plan that uses the model's structure, and not only its gradient.
class Solver {
public:
  virtual ~Solver() = default;

  /// The start or the backoffs have changed. `previous` is a solution to go on from, or null.
  virtual void begin(const Solution* previous) = 0;
  /// Does a little work. If that gives a solution it is offered, and returned until the next call.
  virtual const Solution* advance() = 0;
  /// Makes the next `advance` give its solution, finished or not. Returns whether it can.
  virtual bool hurry() { return false; }
  /// Another solver has found this, which need not be the best.
  virtual void suggest(const Solution& /*solution*/) {}
  /// Whether `advance` has anything to do now.
  [[nodiscard]] virtual bool has_work() const = 0;
  /// Whether it still expects to gain, so that a stalled population should not end the search.
  [[nodiscard]] virtual bool is_promising() const = 0;
  /// Whether it should get time even while the population is ahead.
  [[nodiscard]] virtual bool is_owed_time() const { return false; }
  /// Whether it has yet to refine the best plan that there is.
  [[nodiscard]] virtual bool is_finishing() const { return false; }
  /// Whether it expects that no method can do better than it has.
  [[nodiscard]] virtual bool is_settled() const = 0;
};

// Each is null if the model is not of its kind, or is too large for `seconds`.

/// A stagewise interior point from several starts, for real actions.
std::unique_ptr<Solver> make_newton_solver(SolverContext& context, double seconds);
/// Linear or mixed-integer programming, for a piecewise-linear model. It allocates.
std::unique_ptr<Solver> make_linear_solver(SolverContext& context, double seconds);
/// Gradient steps on a plan and its gains, under noise. It allocates.
std::unique_ptr<Solver> make_feedback_trainer(SolverContext& context, double seconds);
/// A beam search, for a model with no noise. It allocates.
std::unique_ptr<Solver> make_beam_solver(SolverContext& context);

} // namespace gradplan
