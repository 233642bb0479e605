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
    const int at = kPlanHeader + step * model.parameters + slot;
    state.update(model, at, state.load(model.rule, at), sanitize_gradient(gradient[slot], faulted),
                 rates[slot], splat(read_only(lower + slot)), splat(read_only(upper + slot)), correction);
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
  // A GPU's loads overlap only if no store comes between them.
  constexpr int kAtOnce = kGpu ? 32 / sizeof(Real) : 1;
  const int end = kUsesGradientEarly ? 0 : arguments.common.horizon * width;
  for (int first = skipped + worker(); first < end; first += kAtOnce * kWorkers) {
    OptimizerState::Entry entries[kAtOnce];
    Real slopes[kAtOnce];
    Real steps[kAtOnce];
    GRADPLAN_OVERLAP(8)
    for (int i = 0; i < kAtOnce; ++i) {
      const int at = first + i * kWorkers < end ? first + i * kWorkers : first;
      entries[i] = state.load(model.rule, kPlanHeader + at);
      slopes[i] = gradient[kPlanHeader + at];
      steps[i] = rates[static_cast<unsigned>(at) % width];
    }
    GRADPLAN_OVERLAP(8)
    for (int i = 0; i < kAtOnce; ++i) {
      if (const int at = first + i * kWorkers; at < end) {
        const unsigned slot = static_cast<unsigned>(at) % width;
        state.update(model, kPlanHeader + at, entries[i], sanitize_gradient(slopes[i], faulted), steps[i],
                     splat(read_only(lower + slot)), splat(read_only(upper + slot)), correction);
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

/// A GPU loads so many chunks at a time.
constexpr int kOverlapped = kGpu ? 16 : 1;

/// Every `step`-th chunk from `first` on, in order.
GRADPLAN_INLINE Real sum_chunks(Slots partial, long long stride, int first, int chunks, int step) {
  Real sum{};
  for (; first < chunks; first += kOverlapped * step) {
    Real terms[kOverlapped];
    GRADPLAN_OVERLAP(16)
    for (int i = 0; i < kOverlapped; ++i) {
      terms[i] = first + i * step < chunks ? (partial + (first + i * step) * stride)[0] : Real{};
    }
    GRADPLAN_OVERLAP(16)
    for (const Real& term : terms) {
      sum += term;
    }
  }
  return sum;
}

/// Here lanes run along a plan's slots.
template <class Model>
GRADPLAN_INLINE void update_plans(const Model& model, const TrainArguments& arguments, Team team, int epoch) {
  const CommonArguments& common = arguments.common;
  const long long stride = common.plan_slots / kLanes;
  // The whole of a gradient is summed across devices, so none of it may be left from the last sum.
  const bool is_partial = arguments.part == EpochPart::Gradient;
  const int tiles = is_partial ? static_cast<int>(stride)
                               : (kPlanHeader + common.horizon * model.parameters + kLanes - 1) / kLanes;
  // The tiles of all plans, end to end, are divided among the teams. A team's workers take a tile each, or
  // where that is more loads in a row, they share the chunks of one.
  const long long own = (1LL * common.plans * tiles + team.count - 1) / team.count;
  const long long turns = (own + kWorkers - 1) / kWorkers;
  const bool shares_chunks = kWorkers > 1 && own * (arguments.chunks / (kOverlapped * kWorkers) + 2) <
                                                 turns * (arguments.chunks / kOverlapped + 1);
  const long long share = shares_chunks ? own : turns * kWorkers;
  const int own_tile = shares_chunks ? 0 : worker();
  const int own_chunk = shares_chunks ? worker() : 0;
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
    for (int tile = first + own_tile; tile < last; tile += shares_chunks ? 1 : kWorkers) {
      // Loaded before the sum, so that they wait together.
      const OptimizerState::Entry old = state.load(model.rule, tile);
      const Real rate = (tiled(arguments.rates) + plan * stride)[tile];
      const Real lower = tiled(arguments.lower)[tile];
      const Real upper = tiled(arguments.upper)[tile];
      Real gradient =
          sum_chunks(partial + tile, stride, own_chunk, arguments.chunks, shares_chunks ? kWorkers : 1);
      if (shares_chunks) {
        gradient = reduce_workers<kWorkers>(gradient, [](Real a, Real b) { return a + b; });
      }
      if (own_chunk > 0) {
        continue;
      }
      if (is_partial) {
        (tiled(arguments.gradient) + plan * stride)[tile] = gradient;
        continue;
      }
      state.update(model, tile, old, sanitize_gradient(gradient, faulted), rate, lower, upper, correction);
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
