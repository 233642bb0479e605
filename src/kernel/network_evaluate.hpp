#pragma once

// Whole episodes of the exact model under networks.

#include "kernel/network_steps.hpp"
#include "kernel/simulate.hpp"

namespace gradplan::kernel {

/// `signals` has room for one step's rows.
template <class Model>
GRADPLAN_INLINE void evaluate_tile(Model& model, Stepper<Model>& stepper, const ForwardLayers& layers,
                                   Scalar* signals, Slots seen, Real (&totals)[kTotalCount]) {
  const NetworkArguments& arguments = stepper.arguments;
  const Tile& tile = stepper.tile;
  auto&& forward = model.forward(stepper.frame);
  forward.start(stepper.frame);
  stepper.start_features();
  double weight = 1;
  for (int step = 0; step < arguments.common.horizon; ++step, weight *= arguments.discount) {
    if (step % kDrawnSteps == 0) {
      stepper.draw(step);
    }
    if (seen.first != nullptr) {
      GRADPLAN_OWN_ROWS(slot, tile.layout.features) {
        (seen + 1LL * step * tile.layout.features)[slot] = tile.features[slot];
      }
    }
    stepper.write_inputs(signals, step);
    layers.run(tile.layout, tile.rows, signals);
    stepper.template advance<false>(forward, signals, tile.features, step);
    accumulate(forward.results, splat(static_cast<Scalar>(weight)), step, totals);
    if (!any_in_team(as_mask(forward.results[Alive]))) {
      break;
    }
  }
}

/// By Welford's method, over the steps that each lane `lived`.
GRADPLAN_INLINE void write_moments(Slots seen, int features, int horizon, Real lived, Slots moments) {
  // Beyond this a state has diverged, and would swamp the rest.
  const Real largest = splat(1e15);
  GRADPLAN_OWN_ROWS(slot, features) {
    Real count{};
    Real mean{};
    Real squares{};
    GRADPLAN_OVERLAP(8)
    for (int step = 0; step < horizon; ++step) {
      const Real value = (seen + 1LL * step * features)[slot];
      const Mask counts = logical_and(splat(static_cast<Scalar>(step)) < lived, absolute(value) < largest);
      const Real gap = select(counts, value - mean, Real{});
      count += as_real(counts);
      const Real move = gap / larger(count, splat(1));
      mean += move;
      squares += gap * (gap - move);
    }
    moments[3 * slot] = count;
    moments[3 * slot + 1] = mean;
    moments[3 * slot + 2] = squares;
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
    const ForwardLayers layers(network_row(arguments, arguments.weights, stepper.network),
                               near + kLanes * layout.row);
    const Slots seen =
        arguments.seen != nullptr && stepper.index == 0
            ? tiled(arguments.seen) + 1LL * (unit / tiles) * arguments.common.horizon * layout.features
            : Slots{};
    Real totals[kTotalCount] = {};
    evaluate_tile(model, stepper, layers, near, seen, totals);
    if (seen.first != nullptr) {
      write_moments(seen, layout.features, arguments.common.horizon, totals[Alive] + splat(1),
                    tiled(arguments.moments) + 3LL * (unit / tiles) * layout.features);
    }
    if (worker() == 0) {
      GRADPLAN_UNROLL(8)
      for (int i = 0; i < kTotalCount; ++i) {
        (tiled(arguments.totals) + 1LL * unit * kTotalCount)[i] = totals[i];
      }
    }
  }
}

} // namespace gradplan::kernel
