#pragma once

// One rollout's gradient: forwards, recording the tape, then backwards. `Model` is generated; on the
// reference device it is an interpreter with the same members.

#include "kernel/noise.hpp"
#include "kernel/optimizer.hpp"

namespace gradplan::kernel {

/// Whether a gradient is used a few steps at a time, while it is in the CPU's nearest cache. It is then
/// written to the start of its slots, and handed to `use(first step, steps)`.
constexpr bool kUsesGradientEarly = !kGpu && (kSharedPlan || GRADPLAN_SUMS_SAMPLES == 0);
/// About how many slots of a shared plan's gradient are summed over the lanes together.
constexpr int kSummedSlots = 128;

/// The plan, working memory and noise key of one tile of rollouts.
struct Rollout {
  PlanSlots plan;
  Slots tape;
  Slots checkpoints;
  Slots gradient;
  NoiseKey key;
  Real discount{};
  Real spread{};
  /// Each lane's share of the objective.
  Real share{};
};

/// Slots that a gradient moves on by for each slot of the plan; see `Frame::put_gradient`.
GRADPLAN_INLINE Slots gradient_at(Slots gradient, long long slot) {
  return kGpu && kSharedPlan
             ? Slots{reinterpret_cast<Real*>(reinterpret_cast<Scalar*>(gradient.first) + slot)}
             : gradient + slot;
}

/// Runs steps `first` to `last`, with the tape starting at `first`. Returns their discounted reward.
template <class Model, class Forward>
GRADPLAN_INLINE Real sweep_forward(Model& model, Forward& forward, Frame& frame, const Rollout& rollout,
                                   int first, int last) {
  const Slots noise = frame.work + model.work;
  Real total{};
  Real weight = splat(1);
  frame.next_parameters = rollout.plan + (kPlanHeader + 1LL * first * model.parameters);
  frame.tape = rollout.tape;
  forward.fetch(frame);
  GRADPLAN_OVERLAP(GRADPLAN_STEP_UNROLL)
  for (int step = first; step < last; ++step) {
    if (step % kDrawnSteps == 0 || (Model::kCheckpoints && step == first)) {
      draw_noise(noise, model.uniforms, model.normals, rollout.key, step);
    }
    frame.noise = noise + step % kDrawnSteps * (model.uniforms + model.normals);
    frame.parameters = frame.next_parameters;
    frame.next_parameters = frame.parameters + model.parameters;
    frame.has_next = step + 1 < last;
    if (!GRADPLAN_STAGED && !kSharedPlan && step + kPrefetchSteps < last) {
      prefetch((frame.parameters + kPrefetchSteps * model.parameters).first, model.parameters);
    }
    forward.step(frame);
    forward.commit();
    frame.tape = frame.tape + model.tape;
    if (model.risk != Risk::Mean) {
      total += weight * forward.results[Reward];
      weight *= rollout.discount;
    }
  }
  sync_team();
  return total;
}

template <class Model, class Backward, class Use>
GRADPLAN_INLINE void sweep_backward(Model& model, Backward& backward, Frame& frame, const Rollout& rollout,
                                    Real share, int first, int last, Use use) {
  const int window = kSharedPlan ? kSummedSlots / (model.parameters + 1) + 1 : 1;
  // Dividing the weight back up would never recover from an underflow, so its logarithm is carried.
  const Real decay = logarithm(larger(rollout.discount, splat(1e-30)));
  const bool discounted = kGpu || any_in_team(as_mask(decay)); // A GPU's branch costs more than this.
  frame.next_parameters = rollout.plan + (kPlanHeader + (last - 1LL) * model.parameters);
  frame.next_tape = rollout.tape + (last - 1LL - first) * model.tape;
  frame.gradient = gradient_at(rollout.gradient, kPlanHeader + 1LL * last * model.parameters);
  frame.settings[Weight] = share;
  backward.fetch(frame);
  GRADPLAN_OVERLAP(GRADPLAN_STEP_UNROLL)
  for (int step = last - 1; step >= first; --step) {
    frame.parameters = frame.next_parameters;
    frame.tape = frame.next_tape;
    frame.next_parameters = frame.parameters + -model.parameters;
    frame.next_tape = frame.tape + -model.tape;
    frame.has_next = step > first;
    if (!GRADPLAN_STAGED && step - kPrefetchSteps >= first) {
      prefetch((frame.tape + -kPrefetchSteps * model.tape).first, model.tape);
      prefetch((frame.parameters + -kPrefetchSteps * model.parameters).first,
               kSharedPlan ? 0 : model.parameters);
    }
    frame.gradient = gradient_at(frame.gradient, -model.parameters);
    if constexpr (kUsesGradientEarly) {
      frame.gradient = rollout.gradient + (kPlanHeader + (step - first) % window * model.parameters);
    }
    if (discounted) {
      frame.settings[Weight] = share * exponential(decay * splat(static_cast<Scalar>(step)));
    }
    backward.step(frame);
    backward.commit();
    if (kUsesGradientEarly && (step - first) % window == 0) {
      use(step, window < last - step ? window : last - step);
    }
  }
  sync_team();
}

/// Each lane's share of the objective, given its return. Also gives the level its gradient.
template <class Model>
GRADPLAN_INLINE Real objective_weight(Model& model, Frame& frame, const Rollout& rollout, double parameter,
                                      Real total) {
  Real move{};
  Real weight = splat(1);
  if (model.risk != Risk::Mean) {
    weight = risk_weight(model.risk, splat(static_cast<Scalar>(parameter)), total, rollout.plan[0],
                         rollout.spread, move);
  }
  frame.gradient = rollout.gradient;
  if (worker() == 0) {
    frame.put_gradient(0, -rollout.share * move);
  }
  return rollout.share * weight;
}

/// The tape holds one segment at a time. Each is run forwards twice: to find where the next starts, and
/// again to record it.
template <class Model, class Use>
GRADPLAN_INLINE void differentiate_in_segments(Model& model, Frame& frame, const Rollout& rollout,
                                               const TrainArguments& arguments, Use use) {
  const int horizon = arguments.common.horizon;
  const int segments = (horizon + arguments.segment - 1) / arguments.segment;
  auto&& forward = model.forward(frame);
  auto&& backward = model.backward(frame);
  forward.start(frame);
  backward.start(frame);
  Real total{};
  Real share{};
  for (int visit = 0; visit < 2 * segments - 1; ++visit) {
    const int segment = visit < segments ? visit : 2 * segments - 2 - visit;
    const int first = segment * arguments.segment;
    const int last = segment + 1 < segments ? first + arguments.segment : horizon;
    const Slots checkpoint = rollout.checkpoints + 1LL * segment * model.state;
    visit < segments ? forward.save(checkpoint) : forward.restore(checkpoint);
    const Real part = sweep_forward(model, forward, frame, rollout, first, last);
    total += part * power(rollout.discount, splat(static_cast<Scalar>(first)));
    if (visit == segments - 1) {
      if (arguments.cut == Cut::AfterForward) {
        return;
      }
      share = objective_weight(model, frame, rollout, arguments.risk_parameter, total);
    }
    if (visit >= segments - 1) {
      sweep_backward(model, backward, frame, rollout, share, first, last, use);
    }
  }
}

template <class Model, class Use>
GRADPLAN_INLINE void differentiate(Model& model, Frame& frame, const Rollout& rollout,
                                   const TrainArguments& arguments, Use use) {
  if constexpr (Model::kCheckpoints) {
    differentiate_in_segments(model, frame, rollout, arguments, use);
  } else {
    const int horizon = arguments.common.horizon;
    auto&& forward = model.forward(frame);
    forward.start(frame);
    const Real total = sweep_forward(model, forward, frame, rollout, 0, horizon);
    if (arguments.cut == Cut::AfterForward) {
      return;
    }
    const Real share = objective_weight(model, frame, rollout, arguments.risk_parameter, total);
    auto&& backward = model.backward(frame);
    backward.start(frame);
    sweep_backward(model, backward, frame, rollout, share, 0, horizon, use);
  }
}

} // namespace gradplan::kernel
