#pragma once

// Training with a plan in each lane. Included by train.hpp.

namespace gradplan::kernel {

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
      steps[i] = rates[static_cast<unsigned>(first + i * kWorkers) % width];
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
    rollout.steps = rollout.plan + kPlanHeader;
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

} // namespace gradplan::kernel
