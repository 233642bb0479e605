#pragma once

// The whole optimisation loop: many epochs of noise, rollouts, gradient, optimizer step and projection.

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

  template <class Model>
  GRADPLAN_INLINE void update(const Model& model, int slot, Real gradient, Real rate, Real lower, Real upper,
                              Real correction) const {
    const Real value = parameters[slot];
    Real mean = has_first_moment(model.rule) ? first[slot] : Real{};
    Real square = model.rule != Rule::Descent ? second[slot] : Real{};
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

#if !GRADPLAN_SHARED_PLAN

/// Updates one step of a tile's plans from a gradient that starts with that step.
template <class Model>
GRADPLAN_INLINE void update_step(const Model& model, const TrainArguments& arguments,
                                 const OptimizerState& state, Slots gradient, int tile, int step,
                                 Real correction, Real& faulted) {
  const Slots rates = tiled(arguments.rates) + 1LL * tile * model.parameters;
  const auto* lower = static_cast<const Scalar*>(arguments.lower);
  const auto* upper = static_cast<const Scalar*>(arguments.upper);
  GRADPLAN_UNROLL(4)
  for (int slot = 0; slot < model.parameters; ++slot) {
    state.update(model, kPlanHeader + step * model.parameters + slot,
                 sanitize_gradient(gradient[slot], faulted), rates[slot], splat(read_only(lower + slot)),
                 splat(read_only(upper + slot)), correction);
  }
}

template <class Model>
GRADPLAN_INLINE void update_tile(const Model& model, const TrainArguments& arguments,
                                 const OptimizerState& state, Slots gradient, int tile, Real age,
                                 Real& faulted) {
  const int width = model.parameters;
  const Slots rates = tiled(arguments.rates) + 1LL * tile * width;
  const auto* lower = static_cast<const Scalar*>(arguments.lower);
  const auto* upper = static_cast<const Scalar*>(arguments.upper);
  const Real correction = model.rule == Rule::Adam ? adam_correction(age) : age;
  const int skipped = arguments.tied != 0 ? width : 0;
  for (int slot = worker(); slot < skipped; slot += kWorkers) {
    (tiled(arguments.partial) + 1LL * tile * width)[slot] =
        sanitize_gradient(gradient[kPlanHeader + slot], faulted);
  }
  const auto update = [&](int at, int slot) {
    state.update(model, kPlanHeader + at, sanitize_gradient(gradient[kPlanHeader + at], faulted), rates[slot],
                 splat(read_only(lower + slot)), splat(read_only(upper + slot)), correction);
  };
  const int end = arguments.common.horizon * width;
  if constexpr (kWorkers > 1) {
    GRADPLAN_OVERLAP(4)
    for (int at = skipped + worker(); at < end; at += kWorkers) {
      update(at, static_cast<int>(static_cast<unsigned>(at) % width));
    }
  } else if constexpr (!kUsesGradientEarly) {
    for (int step = skipped; step < end; step += width) {
      for (int slot = 0; slot < width; ++slot) {
        update(step + slot, slot);
      }
    }
  }
  if (model.risk != Risk::Mean && worker() == 0) {
    state.parameters[0] -= sanitize_gradient(gradient[0], faulted);
  }
  sync_team();
}

/// Lanes are independent plans, so teams never synchronise.
template <class Model>
GRADPLAN_INLINE void train(Model& model, const TrainArguments& arguments, Team team, Slots work,
                           Slots scratch) {
  const CommonArguments& common = arguments.common;
  const int slots = kPlanHeader + common.horizon * model.parameters;
  Frame frame(common, work);
  Rollout rollout = split_scratch(model, arguments, scratch);
  rollout.share = splat(static_cast<Scalar>(1) / static_cast<Scalar>(common.samples));
  for (int tile = team.index; tile * kLanes < common.plans; tile += team.count) {
    const Slots settings = tiled(arguments.settings) + 1LL * tile * kPlanSettingCount;
    const OptimizerState stored(arguments, tile * common.plan_slots);
    OptimizerState state = stored;
    if (GRADPLAN_STAGED) {
      state.parameters = rollout.gradient + slots;
      state.second = state.parameters + slots;
      state.first = state.second + slots;
      stored.copy_to(state, slots, model.rule);
    }
    read_settings(settings, frame, rollout);
    rollout.plan = state.parameters;
    rollout.key.plan = lane_numbers() + (arguments.first_plan + static_cast<unsigned>(tile * kLanes));
    Real age = settings[Age];
    Real faulted{};
    for (int epoch = 0; epoch < arguments.epochs; ++epoch) {
      rollout.key.epoch = common.epoch + epoch;
      const Real correction =
          kUsesGradientEarly && model.rule == Rule::Adam ? adam_correction(age + splat(1)) : age;
      const int first_updated = arguments.cut == Cut::None ? arguments.tied : common.horizon;
      const auto update_early = [&](int step, int /*steps*/) {
        if (step >= first_updated) {
          update_step(model, arguments, state, rollout.gradient + kPlanHeader, tile, step, correction,
                      faulted);
        }
      };
      for (int sample = 0; sample < common.samples; ++sample) {
        rollout.key.sample = Bits{} + static_cast<unsigned>(sample);
        frame.adds_gradient = sample > 0;
        differentiate(model, frame, rollout, arguments, update_early);
      }
      age += splat(1);
      if (arguments.cut == Cut::None) {
        update_tile(model, arguments, state, rollout.gradient, tile, age, faulted);
      }
    }
    if (GRADPLAN_STAGED) {
      state.copy_to(stored, slots, model.rule);
    }
    if (any_own_lane(as_mask(faulted))) {
      settings[Faulted] = faulted;
    }
  }
}

#else

/// Sums the gradient of every `chunks`-th tile of one plan's samples.
template <class Model>
GRADPLAN_INLINE void differentiate_chunk(Model& model, const TrainArguments& arguments, Frame& frame,
                                         Rollout rollout, int unit) {
  const CommonArguments& common = arguments.common;
  const int plan = unit / arguments.chunks;
  Scalar* partial = static_cast<Scalar*>(arguments.partial) + unit * common.plan_slots;
  read_settings({static_cast<const Scalar*>(arguments.settings) + plan * kPlanSettingCount}, frame, rollout);
  rollout.plan = {static_cast<const Scalar*>(arguments.parameters) + plan * common.plan_slots};
  rollout.key.plan = Bits{} + (arguments.first_plan + static_cast<unsigned>(plan));
  if constexpr (kGpu) {
    rollout.gradient = {reinterpret_cast<Real*>(partial)};
    prefetch(rollout.plan.first + own_lane(), common.horizon * model.parameters / kLanes);
  }
  const Real samples = splat(static_cast<Scalar>(common.samples));
  for (int tile = unit % arguments.chunks; tile * kLanes < common.samples; tile += arguments.chunks) {
    const Bits own = lane_numbers() + static_cast<unsigned>(tile * kLanes);
    rollout.key.sample = own + arguments.first_sample;
    rollout.share = as_real(to_real(own) < samples) / splat(static_cast<Scalar>(arguments.all_samples));
    frame.adds_gradient = tile >= arguments.chunks;
#ifdef __CUDACC_RTC__
    differentiate(model, frame, rollout, arguments, [](int /*step*/, int /*steps*/) {});
#else
    differentiate(model, frame, rollout, arguments, [&](int step, int steps) {
      sum_slots(&rollout.gradient[kPlanHeader], steps * model.parameters,
                partial + kPlanHeader + step * model.parameters, frame.adds_gradient);
    });
    sum_slots(rollout.gradient.first, kPlanHeader, partial, frame.adds_gradient);
#endif
  }
}

/// Here lanes run along a plan's slots. The chunks are summed in a fixed order.
template <class Model>
GRADPLAN_INLINE void update_plans(const Model& model, const TrainArguments& arguments, Team team, int epoch) {
  const CommonArguments& common = arguments.common;
  const long long stride = common.plan_slots / kLanes;
  // The whole of a gradient is summed across devices, so none of it may be left from the last sum.
  const bool is_partial = arguments.part == EpochPart::Gradient;
  const int tiles = is_partial ? static_cast<int>(stride)
                               : (kPlanHeader + common.horizon * model.parameters + kLanes - 1) / kLanes;
  // The tiles of all plans, end to end, are divided among the teams.
  const long long share =
      ((1LL * common.plans * tiles + team.count - 1) / team.count + kWorkers - 1) / kWorkers * kWorkers;
  const long long begin = team.index * share;
  for (auto plan = static_cast<int>(begin / tiles); plan < common.plans && 1LL * plan * tiles < begin + share;
       ++plan) {
    const long long offset = begin - 1LL * plan * tiles;
    const int first = offset > 0 ? static_cast<int>(offset) : 0;
    const int last = offset + share < tiles ? static_cast<int>(offset + share) : tiles;
    Scalar* settings = static_cast<Scalar*>(arguments.settings) + plan * kPlanSettingCount;
    const Real age = splat(settings[Age] + static_cast<Scalar>(arguments.age + epoch + 1));
    const Real correction = model.rule == Rule::Adam ? adam_correction(age) : age;
    const OptimizerState state(arguments, plan * stride);
    const Slots partial = tiled(arguments.partial) + plan * arguments.chunks * stride;
    Real faulted{};
    for (int tile = first + worker(); tile < last; tile += kWorkers) {
      Real gradient{};
      GRADPLAN_OVERLAP(16)
      for (int chunk = 0; chunk < arguments.chunks; ++chunk) {
        gradient += (partial + chunk * stride)[tile];
      }
      if (is_partial) {
        (tiled(arguments.gradient) + plan * stride)[tile] = gradient;
        continue;
      }
      state.update(model, tile, sanitize_gradient(gradient, faulted),
                   (tiled(arguments.rates) + plan * stride)[tile], tiled(arguments.lower)[tile],
                   tiled(arguments.upper)[tile], correction);
    }
    if (any_own_lane(as_mask(faulted))) {
      settings[Faulted] = 1;
    }
  }
}

/// Lanes are samples of a plan, so all teams synchronise to sum its gradient.
template <class Model>
GRADPLAN_INLINE void train(Model& model, const TrainArguments& arguments, Team team, Slots work,
                           Slots scratch) {
  Frame frame(arguments.common, work);
  Rollout rollout = split_scratch(model, arguments, scratch);
  const int units = arguments.part == EpochPart::Update ? 0 : arguments.common.plans * arguments.chunks;
  for (int epoch = 0; epoch < arguments.epochs; ++epoch) {
    rollout.key.epoch = arguments.common.epoch + epoch;
    for (int unit = team.index; unit < units; unit += team.count) {
      differentiate_chunk(model, arguments, frame, rollout, unit);
    }
    if (arguments.cut == Cut::None) {
      sync_teams(arguments.common.barrier, team);
      update_plans(model, arguments, team, epoch);
      sync_teams(arguments.common.barrier, team);
    }
  }
}

#endif

} // namespace gradplan::kernel
