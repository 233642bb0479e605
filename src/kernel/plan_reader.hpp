#pragma once

// How a rollout gets its parameters.

#include "kernel/frame.hpp"

namespace gradplan::kernel {

/// Reads the tile's plans, however they are tiled.
class PlanReader {
public:
  GRADPLAN_INLINE PlanReader(const RolloutArguments& arguments, int first_plan)
      : arguments_(arguments), first_plan_(first_plan), first_(start(first_plan)),
        own_(start(arguments.across_plans != 0 ? first_plan + own_lane() * (kLanes / kStride) : first_plan)) {
  }

  /// One of the `count` slots of a step.
  [[nodiscard]] GRADPLAN_INLINE Real read(int step, int slot, int count) const {
    const long long at = (kPlanHeader + 1LL * step * arguments_.step_slots + slot) * arguments_.plan_lanes;
    if (step + kPrefetchSteps < arguments_.common.horizon && count * kLanes <= kMostPrefetched) {
      prefetch_line(own_ + at + 1LL * kPrefetchSteps * arguments_.step_slots * arguments_.plan_lanes);
    }
    if (arguments_.across_plans == 0) {
      return splat(first_[at]);
    }
    if (arguments_.plan_lanes == kLanes) {
      return tiled(first_ + at)[0];
    }
    return from_lanes([&](int lane) { return start(first_plan_ + lane)[at]; });
  }

  GRADPLAN_INLINE void copy(int step, int count, Slots to) const {
    GRADPLAN_OWN_ROWS(slot, count) {
      to[slot] = read(step, slot, count);
    }
    sync_team();
  }

private:
  /// A lane with no plan of its own reads the tile's first.
  [[nodiscard]] GRADPLAN_INLINE const Scalar* start(int wanted) const {
    const int plan = wanted < arguments_.common.plans ? wanted : first_plan_;
    const int lanes = arguments_.plan_lanes;
    return arguments_.parameters == nullptr
               ? nullptr
               : static_cast<const Scalar*>(arguments_.parameters) +
                     plan / lanes * arguments_.common.plan_slots * lanes + plan % lanes;
  }

  const RolloutArguments& arguments_;
  int first_plan_;
  const Scalar* first_;
  const Scalar* own_;
};

/// How many of a step's parameters each of a GPU's workers loads a step early, if its registers hold them
/// all.
template <class Model> constexpr int early_parameters() {
  if constexpr (kGpu) {
    constexpr int kMostEarly = 8;
    constexpr int kTurns = (Model::parameters + kWorkers - 1) / kWorkers;
    return kTurns * (kLanes / kStride) <= kMostEarly ? kTurns : 0;
  }
  return 0;
}

/// Puts each step's parameters in their slots, for steps in their order.
template <class Model> class ParameterFeed {
public:
  GRADPLAN_INLINE ParameterFeed(const Model& model, const PlanReader& plans)
      : plans_(plans), count_(model.parameters) {
    load(0);
  }

  GRADPLAN_INLINE void feed(int step, int horizon, Slots to) {
    sync_team();
    if constexpr (kTurns == 0) {
      plans_.copy(step, count_, to);
    } else {
      GRADPLAN_OVERLAP(8)
      for (int turn = 0; turn < kTurns; ++turn) {
        if (const int slot = turn * kWorkers + worker(); slot < count_) {
          to[slot] = next_[turn];
        }
      }
      sync_team();
      load(step + 1 < horizon ? step + 1 : step);
    }
  }

private:
  static constexpr int kTurns = early_parameters<Model>();

  GRADPLAN_INLINE void load(int step) {
    GRADPLAN_OVERLAP(8)
    for (int turn = 0; turn < kTurns; ++turn) {
      const int slot = turn * kWorkers + worker();
      next_[turn] = plans_.read(step, slot < count_ ? slot : count_ - 1, count_);
    }
  }

  const PlanReader& plans_;
  int count_;
  Real next_[kTurns > 0 ? kTurns : 1] = {};
};

} // namespace gradplan::kernel
