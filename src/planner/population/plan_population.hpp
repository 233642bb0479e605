#pragma once

#include "engine/round/plan_selection.hpp"
#include "planner/population/population.hpp"
#include "planner/population/restart_schedule.hpp"

namespace gradplan {

/// Outside this class a plan is its steps, one after another, each with a value for every one of
/// `Task::slots`.
class PlanPopulation final : public Population {
public:
  PlanPopulation(Search& search, std::unique_ptr<Trainer> trainer);

  [[nodiscard]] bool has_multipliers() const { return trainer_->job().multipliers > 0; }
  /// Compiles the trainer with multipliers now, rather than when a constraint first binds.
  void prepare_multipliers();

  /// The first plan does nothing; the others are drawn at random. If `lazily`, their memory is not touched
  /// until a budget begins or a plan is read or written.
  void reset(bool lazily = false);
  /// Half of the plans start from this one instead, or all that are scenarios.
  void seed(std::span<const double> steps);
  /// Gives those plans these moments.
  void seed_optimizer(const OptimizerState& state);
  /// Goes on with the plans and hyper-parameters of a population of the same shape.
  void take_over(PlanPopulation& other);
  /// Gives its first rows the best plans, with their hyper-parameters, of a population of any size, on any
  /// device.
  void take_in(PlanPopulation& other);
  /// Drops the first step of every plan.
  void shift();
  /// Puts a plan that was found elsewhere in the place of the last ranked, unless the plans have restarted
  /// and are behind.
  void adopt(std::span<const double> steps);

  void begin(Pacer& pacer) override;
  bool restart() override;
  void finish() override;
  std::span<const int> evaluate(int samples) override;
  /// Takes these as the plans' scores.
  void rank(std::span<const Score> scores) { selection_.rank(scores); }
  [[nodiscard]] const kernel::Member& member(int plan) { return selection_.member(plan); }
  std::span<const double> policy(int plan) override;
  void challenge(int plan) override;
  void select(const RoundResult& result, Pacer& pacer) override;

private:
  void apply(double annealing) override;
  [[nodiscard]] std::vector<std::int64_t> parameter_slots() const override;
  void score(int samples, unsigned noise);
  void add_multipliers(Pacer& pacer);

  // In plan_rounds.cpp.
  void run(kernel::Selection selection);
  void start_afresh();
  void warn_of_nan(int plan, const Score& score);
  [[nodiscard]] bool should_halve(const Pacer& pacer) const;
  void restart_if_stalled(const Score& leader, const Pacer& pacer);

  const Task& task_;
  /// The trainer with multipliers, from when it is loaded until it is needed.
  std::unique_ptr<Trainer> constrained_trainer_;
  PlanEdits edits_;
  PlanSelection selection_;
  HostNumbers steps_;
  double annealing_ = 1;
  /// Whose hyper-parameters the trainer lacks, if anyone's.
  std::optional<kernel::Selection> unset_values_ = kernel::Selection::SetAllValues;
  RestartSchedule restarts_;
};

} // namespace gradplan
