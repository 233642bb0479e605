#pragma once

#include "engine/round/round_kernel.hpp"

namespace gradplan {

/// Every `step`-th of an array's rows from `first` on, `count` in all.
struct Rows {
  int first = 0;
  int count = 1;
  int step = 1;
};

/// Takes single plans to and from an array, which stays on its device. On the host a plan is its steps, one
/// after another, each of `actions` values.
class PlanTransfer {
public:
  PlanTransfer(RoundKernel& round, int actions, int horizon)
      : round_(round), actions_(actions),
        staged_(round.backend(), 1, kernel::kPlanHeader + std::int64_t{actions} * horizon) {}

  void read(const TiledArray& plans, int step_slots, int row, std::span<double> steps) {
    if (!round_.is_on_gpu()) {
      for (int step = 0; step < horizon_of(steps); ++step) {
        plans.read(row, kernel::kPlanHeader + std::int64_t{step} * step_slots,
                   steps.subspan(std::size_t{1} * step * actions_, actions_));
      }
      return;
    }
    round_.copy({round_.reads(plans, step_slots), round_.writes(staged_, actions_), row, 0, 0, 1, 1, actions_,
                 horizon_of(steps)});
    staged_.read(0, kernel::kPlanHeader, steps);
  }

  void write(TiledArray& plans, int step_slots, Rows rows, std::span<const double> steps) {
    staged_.write(0, kernel::kPlanHeader, steps);
    round_.copy({round_.reads(staged_, actions_), round_.writes(plans, step_slots), 0, 0, rows.first,
                 rows.step, rows.count, actions_, horizon_of(steps)});
  }

  /// Holds the plan that was last written, until the next is read.
  [[nodiscard]] const TiledArray& staged() const { return staged_; }

private:
  [[nodiscard]] int horizon_of(std::span<const double> steps) const {
    return actions_ > 0 ? static_cast<int>(steps.size() / actions_) : 0;
  }

  RoundKernel& round_;
  int actions_;
  TiledArray staged_;
};

} // namespace gradplan
