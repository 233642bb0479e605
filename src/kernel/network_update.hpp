#pragma once

// The end of a network's epoch: the sum of its gradient, and the optimizer's step.

#include "kernel/network_steps.hpp"

namespace gradplan::kernel {

/// A thread loads for so many packs before it stores any, so that a GPU's loads overlap.
constexpr int kPacksAtOnce = 4;
constexpr int kPackStride = kUpdatedWeights / kPacksAtOnce;

/// At the epoch's start, since the teams that update the weights all read the age.
GRADPLAN_INLINE void add_to_ages(const NetworkArguments& arguments) {
  for_each_in_team(arguments.common.plans,
                   [&](int network) { network_settings(arguments, network)[Age] += 1; });
}

/// A rare rollout can have a gradient thousands of times the usual one. Unclipped, it would swamp the
/// second moment and stall the weight for hundreds of epochs.
GRADPLAN_INLINE Real clip_spike(Real gradient, Real second, Scalar age) {
  constexpr Scalar kWarmUpEpochs = 20;
  const Real limit = splat(6) * square_root(second);
  return age < kWarmUpEpochs ? gradient : select(as_mask(second), clamp(gradient, -limit, limit), gradient);
}

/// `kUpdatedWeights` of one network from `first` on, or as many as there are. Chunks are summed in order.
template <class Model>
GRADPLAN_INLINE void update_weights(const Model& model, const NetworkArguments& arguments, int network,
                                    int first) {
  const int count = model.layout().weights;
  const Scalar* partial = network_row(arguments, arguments.partial, network * arguments.chunks);
  Scalar* gradients = network_row(arguments, arguments.gradients, network);
  Scalar* weights = network_row(arguments, arguments.weights, network);
  Scalar* means = network_row(arguments, arguments.first_moments, network);
  Scalar* squares = network_row(arguments, arguments.second_moments, network);
  const Scalar age = network_settings(arguments, network)[Age];
  const Scalar rate = network_settings(arguments, network)[Rate];
  const Scalar output_rate = rate * (1 + network_settings(arguments, network)[OutputBoost]);
  const int hidden_weights = model.layout().layers[model.layout().layer_count - 1].weights;
  const Real correction = model.rule == Rule::Adam ? adam_correction(splat(age)) : splat(age);
  for_each_in_team(kPackStride / kPack, [&](int index) {
    const int start = first + index * kPack;
    const auto for_packs = [&](const auto& work) {
      GRADPLAN_UNROLL(4)
      for (int i = 0; i < kPacksAtOnce; ++i) {
        if (const int at = start + i * kPackStride; at < count) {
          work(i, at);
        }
      }
    };
    Real gradient[kPacksAtOnce] = {};
    Real weight[kPacksAtOnce] = {};
    Real mean[kPacksAtOnce] = {};
    Real square[kPacksAtOnce] = {};
    for_packs([&](int i, int at) {
      gradient[i] = arguments.phase == Phase::Update ? pack(gradients + at) : Real{};
      weight[i] = pack(weights + at);
      mean[i] = pack(means + at);
      square[i] = pack(squares + at);
    });
    GRADPLAN_OVERLAP(8)
    for (int chunk = 0; chunk < (arguments.phase == Phase::Update ? 0 : arguments.chunks); ++chunk) {
      for_packs(
          [&](int i, int at) { gradient[i] += pack(partial + chunk * arguments.common.plan_slots + at); });
    }
    for_packs([&](int i, int at) {
      pack(gradients + at) = gradient[i];
      if (arguments.phase != Phase::Sum) {
        Real faulted{};
        Real slope = sanitize_gradient(gradient[i], faulted);
        slope = model.rule == Rule::Adam ? clip_spike(slope, square[i], age) : slope;
        pack(weights + at) = weight[i] + splat(at < hidden_weights ? rate : output_rate) *
                                             ascent(model.rule, slope, mean[i], square[i], correction);
        pack(means + at) = mean[i];
        pack(squares + at) = square[i];
      }
    });
  });
}

/// Its gradient follows that of the weights.
GRADPLAN_INLINE void update_level(const NetworkArguments& arguments, int network, int weights) {
  Scalar& shift = network_row(arguments, arguments.gradients, network)[weights];
  if (arguments.phase != Phase::Update) {
    const int samples = sample_tiles(arguments) * kLanes;
    Scalar sum = 0;
    for (int sample = 0; sample < samples; ++sample) {
      sum += static_cast<const Scalar*>(arguments.moves)[1LL * network * samples + sample];
    }
    shift = sum;
  }
  if (arguments.phase != Phase::Sum && shift > -GRADPLAN_INFINITY && shift < GRADPLAN_INFINITY) {
    network_settings(arguments, network)[Level] += shift;
  }
}

/// `Sum`, `Update` or both.
template <class Model>
GRADPLAN_INLINE void update_networks(const Model& model, const NetworkArguments& arguments, Team team) {
  const int weights = model.layout().weights;
  const int parts = (weights + kUpdatedWeights - 1) / kUpdatedWeights;
  const bool leads = worker() == 0 && own_lane() == 0;
  for (int unit = team.index; unit < arguments.common.plans * parts; unit += team.count) {
    // Where each network has a core, this keeps it in the cache that its sweep used.
    const int network = unit % arguments.common.plans;
    const int part = unit / arguments.common.plans;
    update_weights(model, arguments, network, part * kUpdatedWeights);
    if (leads && part == 0 && model.risk != Risk::Mean) {
      update_level(arguments, network, weights);
    }
  }
  if (leads && team.index == 0 && arguments.phase != Phase::Sum) {
    ++*arguments.epoch;
  }
}

} // namespace gradplan::kernel
