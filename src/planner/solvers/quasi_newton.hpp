#pragma once

#include "engine/rollouts.hpp"
#include "planner/population/plan_population.hpp"
#include "planner/solvers/solutions.hpp"

namespace gradplan {

class Lbfgs;

/// Finishes the plans of a model that is too large for the other solvers, by L-BFGS from several starts at
/// once. Their returns and gradients come from one launch in f64, on the search's device.
class QuasiNewton {
public:
  /// Whether the search is of the kind that it serves.
  static bool suits(const Search& search);

  QuasiNewton(Search& search, PlanPopulation& population, Solutions& solutions);
  ~QuasiNewton();

  /// Compiles its kernel, and returns the seconds that this took.
  double load();
  void begin();
  /// Spends about as long as the last round took. It waits for the population to have had its chance, since
  /// it has a kernel of its own to compile.
  void improve(Pacer& pacer);

private:
  void start(std::span<const double> steps);
  void evaluate();
  void offer(const Lbfgs& descent, Pacer& pacer);

  Search& search_;
  PlanPopulation& population_;
  Solutions& solutions_;
  Backend backend_;
  std::optional<Rollouts> rollouts_;
  TiledArray plans_;
  /// Whether nothing in the model jumps, so that a stationary point counts as an optimum.
  bool is_smooth_ = false;
  std::vector<Lbfgs> descents_;
  /// Those that have ended since the last offer.
  std::vector<Lbfgs> ended_;
  /// The best score when the descents last started, and the best cost that has been offered.
  Score started_from_;
  double offered_ = kInfinity;
  double turn_ended_at_ = 0;
};

} // namespace gradplan
