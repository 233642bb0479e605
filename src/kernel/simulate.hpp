#pragma once

// Batches of rollouts: their returns and, on request, their trajectories and gradients.

#include "kernel/noise.hpp"
#include "kernel/plan_reader.hpp"

namespace gradplan::kernel {

GRADPLAN_INLINE void accumulate(const Real (&results)[kResultCount], Real weight, int step,
                                Real (&totals)[kTotalCount]) {
  totals[FaultStep] = select(as_mask(totals[FaultCode]), totals[FaultStep], splat(static_cast<Scalar>(step)));
  totals[Reward] += weight * results[Reward];
  GRADPLAN_UNROLL(8)
  for (int i = Illegal; i < kResultCount; ++i) {
    totals[i] = i < IllegalCode ? totals[i] + results[i] : select(as_mask(totals[i]), totals[i], results[i]);
  }
}

/// Under `Model::kGradients` it also records the tape, and runs every step even once all lanes have ended.
template <class Model>
GRADPLAN_INLINE void simulate_tile(Model& model, const RolloutArguments& arguments, Frame& frame,
                                   const PlanReader& plans, NoiseKey key, Real (&totals)[kTotalCount]) {
  const Slots noise = frame.work + model.work;
  const int width = model.uniforms + model.normals;
  frame.parameters = noise + kDrawnSteps * width;
  auto&& forward = model.forward(frame);
  forward.start(frame);
  ParameterFeed<Model> parameters(model, plans);
  double weight = 1;
  for (int step = 0; step < arguments.common.horizon; ++step) {
    if (model.parameters > 0 && (step == 0 || arguments.step_slots != 0)) {
      parameters.feed(step, arguments.common.horizon, frame.parameters);
    }
    frame.noise = noise + step % kDrawnSteps * width;
    for (int attempt = 0;; ++attempt) {
      if (step % kDrawnSteps == 0 || attempt > 0) {
        draw_noise(noise, model.uniforms, model.normals, key, step);
      }
      forward.step(frame);
      const Mask illegal = as_mask(forward.results[Illegal]);
      if (attempt == arguments.redraws || !any_in_team(illegal)) {
        break;
      }
      // Rollouts do not use the plan's word of the counter, so it numbers the redraws.
      key.plan += to_bits(illegal);
    }
    forward.commit();
    accumulate(forward.results, splat(static_cast<Scalar>(weight)), step, totals);
    weight *= arguments.discount;
    if (frame.recording == Recording::FirstRollout) {
      frame.record.first =
          reinterpret_cast<Real*>(reinterpret_cast<Scalar*>(frame.record.first) + model.record);
    } else if (frame.recording == Recording::AllRollouts) {
      frame.record = frame.record + model.record;
    }
    if constexpr (Model::kGradients) {
      frame.tape = frame.tape + model.tape;
    } else if (!any_in_team(as_mask(forward.results[Alive]))) {
      break;
    }
  }
  sync_team();
}

/// Goes back over the tape that `simulate_tile` has just recorded.
template <class Model>
GRADPLAN_INLINE void differentiate_tile(Model& model, const RolloutArguments& arguments, Frame& frame,
                                        const PlanReader& plans, Slots seeds, Slots gradient) {
  const int horizon = arguments.common.horizon;
  const Real discount = splat(static_cast<Scalar>(arguments.discount));
  auto&& backward = model.backward(frame);
  backward.start(frame);
  for (int step = horizon - 1; step >= 0; --step) {
    if (model.parameters > 0 && arguments.step_slots != 0) {
      plans.copy(step, model.parameters, frame.parameters);
    }
    frame.tape = frame.tape + -model.tape;
    frame.gradient = gradient + 1LL * step * model.parameters;
    if (arguments.seeds != nullptr) {
      frame.feedback = seeds + 1LL * step * (model.record + 1);
    }
    frame.settings[Weight] =
        step == 0 || arguments.discount == 1 ? splat(1) : power(discount, splat(static_cast<Scalar>(step)));
    backward.step(frame);
    backward.commit();
    sync_team();
  }
  backward.save(gradient + 1LL * horizon * model.parameters);
}

/// A unit of work is a tile of plans under one sample, or one plan under a tile of samples.
template <class Model>
GRADPLAN_INLINE void simulate(Model& model, const RolloutArguments& arguments, Team team, Slots work,
                              Slots tape) {
  const CommonArguments& common = arguments.common;
  const bool across = arguments.across_plans != 0;
  const int groups = across ? (common.plans + kLanes - 1) / kLanes : common.plans;
  const int each = across ? common.samples : (common.samples + kLanes - 1) / kLanes;
  Frame frame(common, work);
  GRADPLAN_UNROLL(16)
  for (int setting = 0; setting < kSettingCount; ++setting) {
    frame.settings[setting] = splat(static_cast<Scalar>(arguments.settings[setting]));
  }
  for (int unit = team.index; unit < groups * each; unit += team.count) {
    const int first_plan = unit / each * (across ? kLanes : 1);
    const auto turn = static_cast<unsigned>(unit % each);
    const Bits plan = (across ? lane_numbers() : Bits{}) + static_cast<unsigned>(first_plan);
    const Bits sample = across ? Bits{} + turn : lane_numbers() + turn * kLanes;
    const bool all = arguments.recording == Recording::AllRollouts;
    frame.recording = all || unit == 0 ? arguments.recording : Recording::None;
    frame.record = all ? tiled(arguments.record) + 1LL * unit * common.horizon * model.record
                       : Slots{static_cast<Real*>(arguments.record)};
    if (arguments.starts != nullptr) {
      const long long tile =
          across ? unit / each : (arguments.first_start_tile + turn) % arguments.start_tiles;
      frame.starts = tiled(arguments.starts) + tile * arguments.start_slots;
    }
    frame.tape = tape;
    const NoiseKey key{common.seed, common.epoch, Bits{},
                       plan * arguments.noise_stride + sample + arguments.first_sample};
    Real totals[kTotalCount] = {};
    const PlanReader plans(arguments, first_plan);
    simulate_tile(model, arguments, frame, plans, key, totals);
    if (worker() == 0) {
      GRADPLAN_UNROLL(8)
      for (int i = 0; i < kTotalCount; ++i) {
        (tiled(arguments.totals) + 1LL * unit * kTotalCount)[i] = totals[i];
      }
    }
    if constexpr (Model::kGradients) {
      const Slots seeds = arguments.seeds != nullptr
                              ? tiled(arguments.seeds) + 1LL * unit * common.horizon * (model.record + 1)
                              : Slots();
      differentiate_tile(model, arguments, frame, plans, seeds,
                         tiled(arguments.gradients) + unit * arguments.gradient_slots);
    }
  }
}

} // namespace gradplan::kernel
