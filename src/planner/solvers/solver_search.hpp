#pragma once

#include "planner/solvers/quasi_newton.hpp"
#include "planner/solvers/solver.hpp"

namespace gradplan {

/// Runs the solvers that suit the model, on the host, in a share of the time that follows what they gain.
class SolverSearch final : public Method {
public:
  SolverSearch(Search& search, PlanPopulation& population, Solutions& solutions);

  void reserve(const RoundShape& largest) override;
  void begin(Pacer& pacer) override;
  void improve(Pacer& pacer) override;
  void finish() override;
  std::span<const double> act(int steps, std::span<const double> state) override;

private:
  /// A solver, and what it has had of this budget.
  struct Entry {
    std::unique_ptr<Solver> solver;
    /// Its own, since they depend on a plan's feedback. Empty if it keeps none.
    std::optional<Columns> backoffs;
    int backoff_updates = 0;
    double seconds = 0;
    bool has_offered = false;
  };

  // In solver_choice.cpp.
  [[nodiscard]] double share_factor() const;
  [[nodiscard]] double first_share() const;
  /// Offline, lets a far longer budget choose the solvers anew.
  void reconsider_solvers(double seconds);
  /// These say whether the model suits. They try only once.
  bool make_ground(double seconds);
  bool make_solvers(double seconds);
  /// Whether the time affords enough samples for solvers. If not, a solution still gets a few.
  bool draw_samples(double seconds);

  void run_first(Pacer& pacer, double seconds);
  [[nodiscard]] Entry* next_entry();
  void advance(Entry& entry, Pacer& pacer);
  void share_solution(const Solution& solution, Pacer& pacer);
  [[nodiscard]] bool any_solver(bool (Solver::*test)() const) const;
  [[nodiscard]] bool is_promising(const Pacer& pacer) const;
  [[nodiscard]] bool is_leading() const;
  void review(Pacer& pacer);

  Search& search_;
  PlanPopulation& population_;
  Solutions& solutions_;
  bool has_tried_ground_ = false;
  bool has_tried_solvers_ = false;
  /// The budget that they were chosen for.
  double chosen_seconds_ = 0;
  std::unique_ptr<GroundModel> ground_;
  std::optional<KnownData> known_;
  std::unique_ptr<SolverContext> context_;
  std::optional<NoiseSamples> samples_;
  std::vector<Entry> entries_;
  std::unique_ptr<QuasiNewton> quasi_newton_;

  /// The budget under way, if solvers take part in it.
  const Pacer* pacer_ = nullptr;
  bool has_solvers_ = false;
  /// The time that the solvers are due, and when that was reckoned.
  double credit_ = 0;
  double credited_at_ = 0;
  double gained_at_ = 0;
  const Entry* last_to_gain_ = nullptr;
  /// When a long call should end, or pause.
  double deadline_ = 0;
  double pause_ = 0;
  /// Whether the population has not beaten the best solution, and whether the last that was shared won.
  bool is_competitive_ = true;
  bool has_set_incumbent_ = false;
  std::vector<double> parameters_;
  std::vector<double> clamped_;
};

} // namespace gradplan
