#pragma once

// Whole episodes of the exact model, for many plans or many samples.

#include "kernel/noise.hpp"

namespace gradplan::kernel {

/// Copies one step of the tile's plans, however they are tiled.
GRADPLAN_INLINE void load_parameters(const RolloutArguments& arguments, int first_plan, int step, int count,
                                     Slots to) {
  const CommonArguments& common = arguments.common;
  const int lanes = arguments.plan_lanes;
  const auto* from = static_cast<const Scalar*>(arguments.parameters) +
                     (kPlanHeader + 1LL * step * arguments.step_slots) * lanes;
  const auto start = [&](int plan) { return from + plan / lanes * common.plan_slots * lanes + plan % lanes; };
  const Scalar* first = start(first_plan);
  for (int slot = worker(); slot < count; slot += kWorkers) {
    if (arguments.across_plans == 0) {
      to[slot] = splat(first[1LL * slot * lanes]);
    } else if (lanes == kLanes) {
      to[slot] = tiled(first)[slot];
    } else {
      to[slot] = from_lanes([&](int lane) {
        return start(first_plan + lane < common.plans ? first_plan + lane : first_plan)[1LL * slot * lanes];
      });
    }
  }
  sync_team();
}

GRADPLAN_INLINE void accumulate(const Real (&results)[kResultCount], Real weight, int step,
                                Real (&totals)[kTotalCount]) {
  totals[FaultStep] = select(as_mask(totals[FaultCode]), totals[FaultStep], splat(static_cast<Scalar>(step)));
  totals[Reward] += weight * results[Reward];
  GRADPLAN_UNROLL(8)
  for (int i = Illegal; i < kResultCount; ++i) {
    totals[i] = i < IllegalCode ? totals[i] + results[i] : select(as_mask(totals[i]), totals[i], results[i]);
  }
}

template <class Model>
GRADPLAN_INLINE void simulate_tile(Model& model, const RolloutArguments& arguments, Frame& frame,
                                   int first_plan, NoiseKey key, Real (&totals)[kTotalCount]) {
  const Slots noise = frame.work + model.work;
  const int width = model.uniforms + model.normals;
  frame.parameters = noise + kNoiseSteps * width;
  auto&& forward = model.forward(frame);
  forward.start(frame);
  double weight = 1;
  for (int step = 0; step < arguments.common.horizon; ++step) {
    if (model.parameters > 0 && (step == 0 || arguments.step_slots != 0)) {
      sync_team();
      load_parameters(arguments, first_plan, step, model.parameters, frame.parameters);
    }
    frame.noise = noise + step % kNoiseSteps * width;
    for (int attempt = 0;; ++attempt) {
      if (step % kNoiseSteps == 0 || attempt > 0) {
        draw_noise(noise, model.uniforms, model.normals, key, step);
      }
      forward.step(frame);
      const Mask illegal = as_mask(forward.results[Illegal]);
      if (attempt == arguments.redraws || !any_in_team(illegal)) {
        break;
      }
      // All plans meet the same noise, which leaves that word of the counter to number the redraws.
      key.plan += to_bits(illegal);
    }
    forward.commit();
    accumulate(forward.results, splat(static_cast<Scalar>(weight)), step, totals);
    weight *= arguments.discount;
    if (frame.recording == Recording::FirstRollout) {
      frame.record.first =
          reinterpret_cast<Real*>(reinterpret_cast<Scalar*>(frame.record.first) + model.record);
    }
    if (!any_in_team(as_mask(forward.results[Alive]))) {
      break;
    }
  }
  sync_team();
}

/// A unit of work is a tile of plans under one sample, or one plan under a tile of samples.
template <class Model>
GRADPLAN_INLINE void simulate(Model& model, const RolloutArguments& arguments, Team team, Slots work) {
  const CommonArguments& common = arguments.common;
  const bool across = arguments.across_plans != 0;
  const int groups = across ? (common.plans + kLanes - 1) / kLanes : common.plans;
  const int each = across ? common.samples : (common.samples + kLanes - 1) / kLanes;
  Frame frame(common, work);
  for (int unit = team.index; unit < groups * each; unit += team.count) {
    const auto turn = static_cast<unsigned>(unit % each);
    const Bits sample = across ? Bits{} + turn : lane_numbers() + turn * kLanes;
    const bool all = arguments.recording == Recording::AllRollouts;
    frame.recording = all || unit == 0 ? arguments.recording : Recording::None;
    frame.record = all ? tiled(arguments.record) + 1LL * unit * model.record
                       : Slots{static_cast<Real*>(arguments.record)};
    Real totals[kTotalCount] = {};
    simulate_tile(model, arguments, frame, unit / each * (across ? kLanes : 1),
                  {common.seed, common.epoch, Bits{}, sample + arguments.first_sample}, totals);
    if (worker() == 0) {
      GRADPLAN_UNROLL(8)
      for (int i = 0; i < kTotalCount; ++i) {
        (tiled(arguments.totals) + 1LL * unit * kTotalCount)[i] = totals[i];
      }
    }
  }
}

} // namespace gradplan::kernel
