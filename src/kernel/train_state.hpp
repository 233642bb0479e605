#pragma once

// What training keeps of a plan: its scratch, settings, parameters and moments.

#include "kernel/sweeps.hpp"

namespace gradplan::kernel {

/// A team's scratch, after its work slots: tape, checkpoints, gradient and, if staged, plans and moments.
template <class Model>
GRADPLAN_INLINE Rollout split_scratch(const Model& model, const TrainArguments& arguments, Slots scratch) {
  const int segments = (arguments.common.horizon + arguments.segment - 1) / arguments.segment;
  Rollout rollout;
  rollout.tape = scratch;
  rollout.checkpoints = scratch + 1LL * arguments.segment * model.tape;
  rollout.gradient = rollout.checkpoints + (Model::kCheckpoints ? 1LL * segments * model.state : 0);
  rollout.key.seed = arguments.common.seed;
  return rollout;
}

GRADPLAN_INLINE void read_settings(PlanSlots settings, Frame& frame, Rollout& rollout) {
  GRADPLAN_UNROLL(16)
  for (int setting = 0; setting < kSettingCount; ++setting) {
    frame.settings[setting] = settings[setting];
  }
  rollout.discount = settings[Discount];
  rollout.spread = settings[Spread];
}

/// A plan's parameters with the optimizer's moments.
struct OptimizerState {
  Slots parameters;
  Slots first;
  Slots second;

  GRADPLAN_INLINE OptimizerState(const TrainArguments& arguments, long long slot)
      : parameters(tiled(arguments.parameters) + slot), first(tiled(arguments.first_moments) + slot),
        second(tiled(arguments.second_moments) + slot) {}

  struct Entry {
    Real value;
    Real mean;
    Real square;
  };

  [[nodiscard]] GRADPLAN_INLINE Entry load(Rule rule, int slot) const {
    return {parameters[slot], has_first_moment(rule) ? first[slot] : Real{},
            rule != Rule::Descent ? second[slot] : Real{}};
  }

  /// `old` is what `load` gave for the slot.
  template <class Model>
  GRADPLAN_INLINE void update(const Model& model, int slot, Entry old, Real gradient, Real rate, Real lower,
                              Real upper, Real correction) const {
    auto [value, mean, square] = old;
    Real step = ascent(model.rule, gradient, mean, square, correction);
    if (model.multipliers) {
      step = select(rate < splat(0), gradient, step);
    }
    parameters[slot] = clamp(value + rate * step, lower, upper);
    if (has_first_moment(model.rule)) {
      first[slot] = mean;
    }
    if (model.rule != Rule::Descent) {
      second[slot] = square;
    }
  }

  GRADPLAN_INLINE void copy_to(const OptimizerState& other, int slots, Rule rule) const {
    for (int slot = worker(); slot < slots; slot += kWorkers) {
      other.parameters[slot] = parameters[slot];
      other.second[slot] = second[slot];
      if (has_first_moment(rule)) {
        other.first[slot] = first[slot];
      }
    }
    sync_team();
  }
};

} // namespace gradplan::kernel
