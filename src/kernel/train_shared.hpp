#pragma once

// Training with samples of one plan in the lanes. Included by train.hpp.

namespace gradplan::kernel {

/// Sums the gradient of every `chunks`-th tile of one plan's samples.
template <class Model>
GRADPLAN_INLINE void differentiate_chunk(Model& model, const TrainArguments& arguments, Frame& frame,
                                         Rollout rollout, int unit) {
  const CommonArguments& common = arguments.common;
  const int plan = unit / arguments.chunks;
  Scalar* partial = static_cast<Scalar*>(arguments.partial) + unit * common.plan_slots;
  read_settings({static_cast<const Scalar*>(arguments.settings) + plan * kPlanSettingCount}, frame, rollout);
  rollout.plan = {static_cast<const Scalar*>(arguments.parameters) + plan * common.plan_slots};
  rollout.steps =
      model.prepared > 0 ? Repeated{prepared_steps(model, arguments, plan)} : rollout.plan + kPlanHeader;
  rollout.key.plan = Bits{} + (arguments.first_plan + static_cast<unsigned>(plan));
  if constexpr (kGpu) {
    rollout.gradient = {reinterpret_cast<Real*>(partial)};
    prefetch_values(rollout.steps.first, model.prepared > 0 ? 0 : common.horizon * model.parameters);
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
    if constexpr (Model::prepared > 0) {
      if (units > 0) {
        prepare_plans(model, arguments, team, frame);
        sync_teams(arguments.common.barrier, team);
      }
    }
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

} // namespace gradplan::kernel
