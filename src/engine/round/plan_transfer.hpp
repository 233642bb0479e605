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
    for_each_step(plans, step_slots, row, horizon_of(steps),
                  [&](std::int64_t at, const TiledArray& from, int from_row, std::int64_t first) {
                    from.read(from_row, first, steps.subspan(at, actions_));
                  });
  }

  /// Into a row of another array, whose steps have only the actions.
  void read(const TiledArray& plans, int step_slots, int row, int horizon, TiledArray& to, int to_row) {
    for_each_step(plans, step_slots, row, horizon,
                  [&](std::int64_t at, const TiledArray& from, int from_row, std::int64_t first) {
                    to.write(to_row, kernel::kPlanHeader + at, from, from_row, first, actions_);
                  });
  }

  void write(TiledArray& plans, int step_slots, Rows rows, std::span<const double> steps) {
    stage(steps);
    round_.copy({round_.reads(staged_, actions_), round_.writes(plans, step_slots), 0, 0, rows.first,
                 rows.step, rows.count, actions_, horizon_of(steps), nullptr});
  }

  void stage(std::span<const double> steps) { staged_.write(0, kernel::kPlanHeader, steps); }

  /// Holds the plan that was last staged or written, until the next is read.
  [[nodiscard]] const TiledArray& staged() const { return staged_; }

private:
  /// Calls `take(values before the step, array, row, first slot)`. Only this one plan leaves a GPU.
  template <class Take>
  void for_each_step(const TiledArray& plans, int step_slots, int row, int horizon, const Take& take) {
    const bool stages = round_.is_on_gpu();
    if (stages) {
      round_.copy({round_.reads(plans, step_slots), round_.writes(staged_, actions_), row, 0, 0, 1, 1,
                   actions_, horizon, nullptr});
    }
    for (std::int64_t step = 0; step < horizon; ++step) {
      take(step * actions_, stages ? staged_ : plans, stages ? 0 : row,
           kernel::kPlanHeader + step * (stages ? actions_ : step_slots));
    }
  }

  [[nodiscard]] int horizon_of(std::span<const double> steps) const {
    return actions_ > 0 ? static_cast<int>(steps.size() / actions_) : 0;
  }

  RoundKernel& round_;
  int actions_;
  TiledArray staged_;
};

} // namespace gradplan
