#pragma once

#include "compiler/programs/task.hpp"
#include "engine/round/plan_transfer.hpp"
#include "engine/trainer.hpp"

namespace gradplan {

/// Changes a trainer's plans where they are.
class PlanEdits {
public:
  /// It works on whichever trainer `trainer` holds at the time, and on as many steps as `start` has.
  /// If there is a `fixed_rate`, every action has it.
  PlanEdits(const Task& task, const std::unique_ptr<Trainer>& trainer, const Start& start,
            std::optional<double> fixed_rate);

  [[nodiscard]] RoundKernel& round() { return round_; }
  [[nodiscard]] kernel::PlanArray settings() { return round_.writes(trainer_->settings(), 0); }
  /// For each plan and action fluent. They scale the rates, and the draws that stretch.
  [[nodiscard]] RoundArray<double>& rate_factors() { return rate_factors_; }

  /// Where the edits of the first `plans` are to be written. They take effect at `flush`, or before whatever
  /// is done next.
  RoundArray<kernel::PlanEdit>& next_edits(int plans);
  /// Sets the plan that edits take, until a plan is next read or written.
  void give(std::span<const double> steps);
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
  /// How many plans have edits that are waiting.
  int waiting_ = 0;
};

} // namespace gradplan
