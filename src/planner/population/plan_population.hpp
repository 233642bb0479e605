#pragma once

#include "engine/round/plan_edits.hpp"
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
  /// Drops the first step of every plan.
  void shift();
  /// Puts a plan that was found elsewhere in the place of the last ranked, unless the plans have restarted
  /// and are behind.
  void adopt(std::span<const double> steps);

  void begin(Pacer& pacer) override;
  bool restart() override;
  void finish() override;
  std::span<const Score> evaluate(int samples) override;
  std::span<const double> policy(int plan) override;
  void challenge(int plan) override;
  void select(const RoundResult& result, Pacer& pacer) override;

private:
  struct Member {
    /// Rounds since it was started or copied, and for an explorer, how many it gets.
    int age = 0;
    int lifetime = 0;
    /// Whether it explores for one lifetime, though its place is not an explorer's.
    bool explores_once = false;
    /// Whether the trainer lacks its latest hyper-parameters.
    bool changed = true;
  };

  [[nodiscard]] bool is_explorer(int plan) const {
    return (plan + 1) % kPlanSelection.explorer_ratio == 0 || members_[plan].explores_once;
  }
  void apply(double annealing) override;
  [[nodiscard]] std::vector<std::int64_t> parameter_slots() const override;
  std::span<const Score> calibrate(std::span<const Score> scores);
  void add_multipliers(Pacer& pacer);

  // In plan_selection.cpp.
  void restart_plan(int plan);
  void restart_all();
  void start_afresh();
  PlanDraw random_draw();
  void mutate(int plan);
  void restart_faulty(std::span<const Score> scores);
  void warn_of_nan(int plan, const Score& score);
  [[nodiscard]] bool should_halve(const Pacer& pacer) const;
  void halve(std::span<const Score> scores);
  void replace_losers(std::span<const Score> scores);
  void restart_if_stalled(const Score& leader, const Pacer& pacer);

  const Task& task_;
  /// For each action fluent, whether its range is a guess.
  std::vector<bool> unbounded_;
  std::vector<Member> members_;
  /// The trainer with multipliers, from when it is loaded until it is needed.
  std::unique_ptr<Trainer> constrained_trainer_;
  PlanEdits edits_;
  HostNumbers steps_;
  double annealing_ = 1;
  RestartSchedule restarts_;
};

} // namespace gradplan
