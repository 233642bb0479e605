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
  /// The plan's steps, or what the prologue has made of them.
  PlanSlots steps;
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

/// The slots that a step reads of `Rollout::steps`.
template <class Model> GRADPLAN_INLINE int step_inputs(const Model& model) {
  return model.prepared > 0 ? model.prepared : model.parameters;
}

template <class Model> GRADPLAN_INLINE void prefetch_step(const Model& model, Slots step) {
  prefetch(step.first, GRADPLAN_STAGED ? 0 : model.parameters);
}

/// A shared plan's own parameters are prefetched all at once.
template <class Model> GRADPLAN_INLINE void prefetch_step(const Model& model, Repeated step) {
  prefetch_values(step.first, model.prepared);
}

/// Runs `step(index)` for the first of `count` tiny steps, in blocks, and returns how many. The last step is
/// in no block, so each one fetches for the next: a GPU waits at once for a load that may be skipped.
template <class Step> GRADPLAN_INLINE int run_blocks(int count, Step step) {
  int done = 0;
  if constexpr (GRADPLAN_STEP_BLOCK > 0) {
    GRADPLAN_OVERLAP(1)
    for (; done + GRADPLAN_STEP_BLOCK < count; done += GRADPLAN_STEP_BLOCK) {
      GRADPLAN_OVERLAP(GRADPLAN_STEP_BLOCK)
      for (int i = 0; i < GRADPLAN_STEP_BLOCK; ++i) {
        step(done + i);
      }
    }
  }
  return done;
}

/// Runs steps `first` to `last`, with the tape starting at `first`. Returns their discounted reward.
template <class Model, class Forward>
GRADPLAN_INLINE Real sweep_forward(Model& model, Forward& forward, Frame& frame, const Rollout& rollout,
                                   int first, int last) {
  const Slots noise = frame.work + model.work;
  const int inputs = step_inputs(model);
  Real total{};
  Real weight = splat(1);
  frame.next_parameters = rollout.steps + 1LL * first * inputs;
  frame.tape = rollout.tape;
  forward.fetch(frame);
  const auto run = [&](int step, bool has_next) GRADPLAN_INLINE_LAMBDA {
    if (step % kDrawnSteps == 0 || (Model::kCheckpoints && step == first)) {
      draw_noise(noise, model.uniforms, model.normals, rollout.key, step);
    }
    frame.noise = noise + step % kDrawnSteps * (model.uniforms + model.normals);
    frame.parameters = frame.next_parameters;
    frame.next_parameters = frame.parameters + inputs;
    frame.has_next = has_next;
    if (step + kPrefetchSteps < last) {
      prefetch_step(model, frame.parameters + kPrefetchSteps * inputs);
    }
    forward.step(frame);
    forward.commit();
    frame.tape = frame.tape + model.tape;
    if (model.risk != Risk::Mean) {
      total += weight * forward.results[Reward];
      weight *= rollout.discount;
    }
  };
  const int in_blocks =
      run_blocks(last - first, [&](int done) GRADPLAN_INLINE_LAMBDA { run(first + done, true); });
  GRADPLAN_OVERLAP(GRADPLAN_STEP_UNROLL)
  for (int step = first + in_blocks; step < last; ++step) {
    run(step, step + 1 < last);
  }
  sync_team();
  return total;
}

template <class Model, class Backward, class Use>
GRADPLAN_INLINE void sweep_backward(Model& model, Backward& backward, Frame& frame, const Rollout& rollout,
                                    Real share, int first, int last, Use use) {
  const int window = kSharedPlan ? kSummedSlots / (model.parameters + 1) + 1 : 1;
  const int inputs = step_inputs(model);
  // Dividing the weight back up would never recover from an underflow, so its logarithm is carried.
  const Real decay = logarithm(larger(rollout.discount, splat(1e-30)));
  frame.next_parameters = rollout.steps + (last - 1LL) * inputs;
  frame.next_tape = rollout.tape + (last - 1LL - first) * model.tape;
  frame.gradient = gradient_at(rollout.gradient, kPlanHeader + 1LL * last * model.parameters);
  frame.settings[Weight] = share;
  backward.fetch(frame);
  const auto run = [&](int step, bool has_next, bool weighs) GRADPLAN_INLINE_LAMBDA {
    frame.parameters = frame.next_parameters;
    frame.tape = frame.next_tape;
    frame.next_parameters = frame.parameters + -inputs;
    frame.next_tape = frame.tape + -model.tape;
    frame.has_next = has_next;
    if (step - kPrefetchSteps >= first) {
      prefetch((frame.tape + -kPrefetchSteps * model.tape).first, GRADPLAN_STAGED ? 0 : model.tape);
      prefetch_step(model, frame.parameters + -kPrefetchSteps * inputs);
    }
    frame.gradient = gradient_at(frame.gradient, -model.parameters);
    if constexpr (kUsesGradientEarly) {
      frame.gradient = rollout.gradient + (kPlanHeader + (step - first) % window * model.parameters);
    }
    if (weighs) {
      frame.settings[Weight] = share * exponential(decay * splat(static_cast<Scalar>(step)));
    }
    backward.step(frame);
    backward.commit();
    if (kUsesGradientEarly && (step - first) % window == 0) {
      use(step, window < last - step ? window : last - step);
    }
  };
  // Without a discount, what follows from the weight is computed once, which is much of a tiny step.
  const bool discounted = (kGpu && GRADPLAN_STEP_BLOCK == 0) || any_in_team(as_mask(decay));
  const int in_blocks =
      discounted ? run_blocks(last - first,
                              [&](int done) GRADPLAN_INLINE_LAMBDA { run(last - 1 - done, true, true); })
                 : run_blocks(last - first,
                              [&](int done) GRADPLAN_INLINE_LAMBDA { run(last - 1 - done, true, false); });
  GRADPLAN_OVERLAP(GRADPLAN_STEP_UNROLL)
  for (int step = last - 1 - in_blocks; step >= first; --step) {
    run(step, step > first, kGpu || discounted); // A GPU's branch costs more than the weight.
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
