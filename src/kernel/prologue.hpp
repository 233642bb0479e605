#pragma once

// What follows from a step's parameters alone is computed once for all the samples of a plan. No step needs
// another's, so here the lanes run along the horizon.

#include "kernel/frame.hpp"

namespace gradplan::kernel {

/// One plan's slots, with a step in each lane. Lanes past the horizon repeat the last step.
struct AcrossSteps {
  const Scalar* first = nullptr;
  long long width = 0;
  int last_lane = 0;

  GRADPLAN_INLINE Real operator[](Index slot) const {
    return from_lanes([&](int lane) { return first[(lane < last_lane ? lane : last_lane) * width + slot]; });
  }
};

/// All that a generated prologue reads and writes. `parameters` and `put_record` hide the sweeps'.
struct PrologueFrame : Frame {
  AcrossSteps parameters;
  Scalar* prepared = nullptr;
  long long prepared_width = 0;

  GRADPLAN_INLINE explicit PrologueFrame(const Frame& frame) : Frame(frame) {}

  GRADPLAN_INLINE void put_record(int slot, Real value) const {
    for_lanes(value, [&](int lane, Scalar x) {
      if (lane <= parameters.last_lane) {
        prepared[lane * prepared_width + slot] = x;
      }
    });
  }
};

/// Where a plan's prepared values start. They are not tiled, and one step follows another.
template <class Model>
GRADPLAN_INLINE Scalar* prepared_steps(const Model& model, const TrainArguments& arguments, int plan) {
  return static_cast<Scalar*>(arguments.prepared) + 1LL * plan * arguments.common.horizon * model.prepared;
}

/// The teams share the tiles of all plans' steps.
template <class Model>
GRADPLAN_INLINE void prepare_plans(Model& model, const TrainArguments& arguments, Team team,
                                   const Frame& sweeps) {
  const CommonArguments& common = arguments.common;
  const int tiles = (common.horizon + kLanes - 1) / kLanes;
  PrologueFrame frame(sweeps);
  for (int unit = team.index; unit < common.plans * tiles; unit += team.count) {
    const int plan = unit / tiles;
    const long long step = unit % tiles * kLanes;
    const Repeated settings{static_cast<const Scalar*>(arguments.settings) + plan * kPlanSettingCount};
    GRADPLAN_UNROLL(16)
    for (int setting = 0; setting < kSettingCount; ++setting) {
      frame.settings[setting] = settings[setting];
    }
    const Scalar* steps =
        static_cast<const Scalar*>(arguments.parameters) + plan * common.plan_slots + kPlanHeader;
    frame.parameters = {steps + step * model.parameters, model.parameters,
                        static_cast<int>(common.horizon - 1 - step)};
    frame.prepared = prepared_steps(model, arguments, plan) + step * model.prepared;
    frame.prepared_width = model.prepared;
    model.prologue(frame).step(frame);
  }
}

} // namespace gradplan::kernel
