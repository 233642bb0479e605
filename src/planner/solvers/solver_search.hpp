#pragma once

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
  /// Makes the solvers if it has not tried to yet, and says whether there are any.
  bool prepare(double seconds);
  [[nodiscard]] double first_share() const;
  bool prepare_noise(double seconds);
  [[nodiscard]] Solver* next_solver() const;
  /// Returns whether it gave a solution.
  bool advance(Solver& solver, Pacer& pacer);
  void share_solution(const Solution& solution, Pacer& pacer);
  [[nodiscard]] bool is_promising(const Pacer& pacer) const;
  [[nodiscard]] bool is_leading() const;
  void review(Pacer& pacer);

  Search& search_;
  PlanPopulation& population_;
  Solutions& solutions_;
  bool is_prepared_ = false;
  bool is_active_ = false;
  std::unique_ptr<GroundModel> ground_;
  std::optional<KnownData> known_;
  std::optional<SolverContext> context_;
  std::optional<NoiseSamples> samples_;
  int backoff_updates_ = 0;
  std::vector<std::unique_ptr<Solver>> solvers_;
  /// Of this budget: each solver's time, and the time that they are due.
  std::vector<double> seconds_;
  double credit_ = 0;
  double credited_at_ = 0;
  double gained_at_ = 0;
  /// When a long call should end or pause, and the budget that says so.
  double deadline_ = 0;
  double pause_ = 0;
  const Pacer* pacer_ = nullptr;
  /// Whether the population has not beaten the best solution, and whether the last that was shared won.
  bool is_competitive_ = true;
  bool has_set_incumbent_ = false;
  std::vector<double> parameters_;
};

} // namespace gradplan
