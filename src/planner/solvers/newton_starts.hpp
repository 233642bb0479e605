#pragma once

#include "planner/solvers/solver.hpp"
#include "solver/smooth_model.hpp"

namespace gradplan {

/// Chooses where the interior point starts: from the last solution or from rest, from the incumbent when that
/// is ahead, and otherwise in turn from random plans, the population's, and variations of the best.
class NewtonStarts {
public:
  enum class Kind : std::uint8_t {
    Independent, ///< From rest, or from random actions.
    Related,     ///< From a member of the population, or near the best solution.
    Polishing,   ///< From the best plan that there is, to finish it.
  };

  NewtonStarts(SolverContext& context, const SmoothModel& model);

  void begin(const Solution* previous);
  /// Makes it the next start, unless the solver is settled.
  void suggest(const Solution& solution) { suggested_ = solution.steps; }
  /// Once the solver `is_settled`, only an incumbent that is ahead is worth a start.
  [[nodiscard]] bool has_next(bool is_settled) const;
  /// Whether it is, by more than when it was last a start.
  [[nodiscard]] bool is_incumbent_ahead() const;
  /// Fills the path, unless this choice turns out to be of no use.
  bool choose(bool is_settled);

  [[nodiscard]] const GroundPath& path() const { return path_; }
  [[nodiscard]] double barrier() const { return barrier_; }
  [[nodiscard]] bool simulates() const { return simulates_; }
  [[nodiscard]] bool has_choices() const { return !choices_.empty(); }
  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] Kind kind() const { return kind_; }
  /// Whether the first start was an earlier solution, which has had its further starts.
  [[nodiscard]] bool is_warm() const { return is_warm_; }

private:
  bool follow(std::span<const double> steps, const Feedback& feedback);
  void rest();
  void draw_actions(int first, int last);
  bool vary(const Solution& best);
  bool change_choices(const Solution& best);

  SolverContext& context_;
  const SmoothModel& model_;
  Random& random_;
  GroundPath path_;
  std::vector<double> steps_;
  std::vector<double> suggested_;
  /// The slots that are discrete, or all if there are alternatives.
  std::vector<int> choices_;
  double barrier_ = 0;
  bool simulates_ = false;
  Kind kind_ = Kind::Independent;
  /// Whether the first start is already in the path.
  bool is_warm_ = false;
  int count_ = 0;
  /// The incumbent's score when it was last a start.
  Score polished_;
};

} // namespace gradplan
