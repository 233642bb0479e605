#pragma once

// The phases of a network's epoch, and the optimizer's step that ends it.

#include "kernel/network_fused.hpp"
#include "kernel/network_stepwise.hpp"

namespace gradplan::kernel {

/// Sums the chunks in a fixed order.
template <class Model>
GRADPLAN_INLINE void sum_gradients(const Model& model, const NetworkArguments& arguments, Team team) {
  const long long slots = arguments.common.plan_slots;
  const int weights = model.layout().weights;
  const int samples = sample_tiles(arguments) * kLanes;
  for_own_packs(team, arguments.common.plans * slots, [&](long long at) {
    const int network = static_cast<int>(at / slots);
    const long long slot = at - network * slots;
    Real sum{};
    if (slot < weights) {
      const Scalar* partial = network_row(arguments, arguments.partial, network * arguments.chunks) + slot;
      GRADPLAN_OVERLAP(16)
      for (int chunk = 0; chunk < arguments.chunks; ++chunk) {
        sum += pack(partial + chunk * slots);
      }
    } else if (slot == weights) {
      const Scalar* moves = static_cast<const Scalar*>(arguments.moves) + 1LL * network * samples;
      for (int sample = 0; model.risk != Risk::Mean && sample < samples; ++sample) {
        sum += splat(moves[sample]);
      }
      static_cast<Scalar*>(arguments.settings)[network * kNetworkSettingCount + Age] += 1;
    }
    pack(static_cast<Scalar*>(arguments.gradients) + at) = sum;
  });
}

/// A rare rollout can have a gradient thousands of times the usual one. Unclipped, it would swamp the
/// second moment and stall the weight for hundreds of epochs.
GRADPLAN_INLINE Real clip_spike(Real gradient, Real second, Scalar age) {
  constexpr Scalar kWarmUpEpochs = 20;
  const Real limit = splat(6) * square_root(second);
  return age < kWarmUpEpochs ? gradient : select(as_mask(second), clamp(gradient, -limit, limit), gradient);
}

template <class Model>
GRADPLAN_INLINE void update_networks(const Model& model, const NetworkArguments& arguments, Team team) {
  const int count = model.layout().weights;
  const bool leads = team.index == 0 && worker() == 0 && own_lane() == 0;
  for (int network = 0; network < arguments.common.plans; ++network) {
    Scalar* settings = static_cast<Scalar*>(arguments.settings) + 1LL * network * kNetworkSettingCount;
    Scalar* weights = network_row(arguments, arguments.weights, network);
    Scalar* first = network_row(arguments, arguments.first_moments, network);
    Scalar* second = network_row(arguments, arguments.second_moments, network);
    const Scalar* gradients = network_row(arguments, arguments.gradients, network);
    const Scalar age = settings[Age];
    const Real rate = splat(settings[Rate]);
    const Real correction = model.rule == Rule::Adam ? adam_correction(splat(age)) : splat(age);
    for_own_packs(team, count, [&](long long at) {
      Real faulted{};
      Real gradient = sanitize_gradient(pack(gradients + at), faulted);
      gradient = model.rule == Rule::Adam ? clip_spike(gradient, pack(second + at), age) : gradient;
      pack(weights + at) +=
          rate * ascent(model.rule, gradient, pack(first + at), pack(second + at), correction);
    });
    if (leads && model.risk != Risk::Mean) {
      const Scalar shift = gradients[count];
      settings[Level] += shift > -GRADPLAN_INFINITY && shift < GRADPLAN_INFINITY ? shift : 0;
    }
  }
  if (leads) {
    ++*arguments.epoch;
  }
}

template <class Model>
GRADPLAN_INLINE void train_networks(Model& model, const NetworkArguments& arguments, Team team, Scalar* near,
                                    Slots work, Slots tape) {
  if (arguments.phase == Phase::Sum) {
    sum_gradients(model, arguments, team);
  } else if (arguments.phase == Phase::Update) {
    update_networks(model, arguments, team);
  } else if constexpr (!Model::kStepwise) {
    sweep_fused(model, arguments, team, near, work, tape);
  } else if (arguments.phase == Phase::Activate || arguments.phase == Phase::Slope) {
    finish_layer(model, arguments, team);
  } else {
    take_step(model, arguments, team, work);
  }
}

} // namespace gradplan::kernel
