#pragma once

#include "compiler/programs/task.hpp"
#include "engine/round/plan_transfer.hpp"
#include "engine/trainer.hpp"

namespace gradplan {

/// How a plan is drawn; see `kernel::PlanEdit`. By default it does nothing.
struct PlanDraw {
  double change = 0;
  double reach = 0;
  bool stretches = false;
  std::uint64_t seed = 0;
};

/// Changes a trainer's plans where they are. Copies, draws and rates are gathered until `flush`, and take
/// effect as if one after another.
class PlanEdits {
public:
  /// It works on whichever trainer `trainer` holds at the time, and on as many steps as `start` has.
  /// If there is a `fixed_rate`, every action has it.
  PlanEdits(const Task& task, const std::unique_ptr<Trainer>& trainer, const Start& start,
            std::optional<double> fixed_rate);

  /// One for each action fluent. They scale the rates, and the draws that stretch, as they are at `flush`.
  [[nodiscard]] std::span<double> rate_factors(int plan) {
    return std::span(rate_factors_.items).subspan(std::size_t{1} * plan * fields_, fields_);
  }
  /// With its moments, settings and rate factors.
  void copy(int from, int to);
  /// With no moments, and multipliers of 0.
  void draw(int plan, const PlanDraw& how);
  void clear_moments(int plan);
  /// `rate` is a share of each action's range.
  void set_rates(int plan, double rate, double multiplier_rate);
  /// Each plan whose score is a number gets that score's level and spread, for a risk objective. At once.
  void set_levels(std::span<const Score> scores);
  void flush();

  // These take effect at once. `steps` have a value for each of `Task::slots`.
  void read(int plan, std::span<double> steps);
  void read(int plan, TiledArray& to, int row);
  void write(Rows plans, std::span<const double> steps);
  /// Drops the first step of every plan; the last stays.
  void shift();
  /// Gives every plan the actions that it has in another trainer on the same devices.
  void take_actions(Trainer& other);
  /// As `Trainer::take_over`, for one on the same devices.
  void take_over(Trainer& other);
  /// Brings every plan's actions within the task's bounds.
  void clamp();

private:
  kernel::PlanEdit& replace(int plan);
  void take_steps(Trainer& other, ParameterStore::Part part, int width, int horizon);

  const std::unique_ptr<Trainer>& trainer_;
  const Start& start_;
  double fixed_rate_;
  int fields_;
  RoundKernel round_;
  PlanTransfer transfer_;
  RoundArray<kernel::ActionSlot> slots_;
  RoundArray<kernel::PlanEdit> edits_;
  RoundArray<double> rate_factors_;
  /// Whether an edit that is waiting copies the plan.
  std::vector<bool> is_parent_;
  bool replaces_plans_ = false;
  bool sets_rates_ = false;
  bool sets_levels_ = false;
};

} // namespace gradplan
