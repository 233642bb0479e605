#pragma once

// Whole episodes of the exact model under networks.

#include "kernel/network_steps.hpp"
#include "kernel/simulate.hpp"

namespace gradplan::kernel {

/// `signals` has room for one step's rows.
template <class Model>
GRADPLAN_INLINE void evaluate_tile(Model& model, Stepper<Model>& stepper, const Scalar* weights,
                                   Scalar* signals, Slots seen, Real (&totals)[kTotalCount]) {
  const NetworkArguments& arguments = stepper.arguments;
  const Tile& tile = stepper.tile;
  auto&& forward = model.forward(stepper.frame);
  forward.start(stepper.frame);
  stepper.start_features();
  double weight = 1;
  for (int step = 0; step < arguments.common.horizon; ++step, weight *= arguments.discount) {
    if (step % kNoiseSteps == 0) {
      stepper.draw(step);
    }
    for (int slot = worker(); seen.first != nullptr && slot < tile.layout.features; slot += kWorkers) {
      (seen + 1LL * step * tile.layout.features)[slot] = tile.features[slot];
    }
    stepper.write_inputs(signals, step);
    tile.run_layers(weights, signals);
    stepper.template advance<false>(forward, signals, tile.features, step);
    accumulate(forward.results, splat(static_cast<Scalar>(weight)), step, totals);
    if (!any_in_team(as_mask(forward.results[Alive]))) {
      break;
    }
  }
}

template <class Model>
GRADPLAN_INLINE void evaluate_networks(Model& model, const NetworkArguments& arguments, Team team,
                                       Scalar* near, Slots work) {
  const int tiles = sample_tiles(arguments);
  for (int unit = team.index; unit < arguments.common.plans * tiles; unit += team.count) {
    Stepper<Model> stepper(model, arguments, work, unit / tiles, unit % tiles);
    stepper.trim();
    const NetworkLayout& layout = stepper.tile.layout;
    const Scalar* weights = network_row(arguments, arguments.weights, stepper.network);
    if constexpr (kGpu && !Model::kStepwise) {
      Scalar* copy = near + kLanes * layout.row;
      copy_scalars(weights, copy, layout.weights);
      weights = copy;
    }
    const Slots seen =
        arguments.seen != nullptr && stepper.index == 0
            ? tiled(arguments.seen) + 1LL * (unit / tiles) * arguments.common.horizon * layout.features
            : Slots{};
    Real totals[kTotalCount] = {};
    evaluate_tile(model, stepper, weights, near, seen, totals);
    if (worker() == 0) {
      GRADPLAN_UNROLL(8)
      for (int i = 0; i < kTotalCount; ++i) {
        (tiled(arguments.totals) + 1LL * unit * kTotalCount)[i] = totals[i];
      }
    }
  }
}

} // namespace gradplan::kernel
