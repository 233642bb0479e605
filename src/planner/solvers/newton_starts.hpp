#pragma once

#include "planner/solvers/solver.hpp"
#include "solver/smooth_model.hpp"

namespace gradplan {

/// Chooses where the interior point starts: from the last solution or from rest, from the incumbent when that
/// is ahead, and otherwise in turn from the population's plans and from random ones.
class NewtonStarts {
public:
  NewtonStarts(SolverContext& context, const SmoothModel& model);

  void begin(const Solution* previous);
  /// Once the solver `is_settled`, only an incumbent that is ahead is worth a start.
  [[nodiscard]] bool has_next(bool is_settled) const;
  /// Fills the path, unless this choice turns out to be of no use.
  bool choose(bool is_settled);

  [[nodiscard]] const GroundPath& path() const { return path_; }
  [[nodiscard]] double barrier() const { return barrier_; }
  [[nodiscard]] bool simulates() const { return simulates_; }
  [[nodiscard]] int count() const { return count_; }
  /// Whether this start is to finish the incumbent.
  [[nodiscard]] bool is_polishing() const { return is_polishing_; }
  /// Whether further starts are worth waiting for. A decision that goes on from the last has had them.
  [[nodiscard]] bool is_independent() const { return !is_warm_; }

private:
  [[nodiscard]] bool is_incumbent_ahead() const;
  bool follow(std::span<const double> steps, const Feedback& feedback);
  void rest();
  void draw_actions();
  bool change_choices(const Solution& best);

  SolverContext& context_;
  const SmoothModel& model_;
  Random& random_;
  GroundPath path_;
  std::vector<double> steps_;
  std::vector<int> discrete_slots_;
  double barrier_ = 0;
  bool simulates_ = false;
  bool is_polishing_ = false;
  /// Whether the first start is already in the path.
  bool is_warm_ = false;
  int count_ = 0;
  /// The incumbent's score when it was last a start.
  Score polished_;
};

} // namespace gradplan
