#pragma once

// The work between the matrix products when a library multiplies the layers, for all rollouts at once.

#include "kernel/network_steps.hpp"

namespace gradplan::kernel {

/// `Begin`, `Advance` or `BackStep`. A tile keeps its return, its states or their adjoints, and its tape.
template <class Model>
GRADPLAN_INLINE void take_step(Model& model, const NetworkArguments& arguments, Team team, Slots work) {
  const int tiles = sample_tiles(arguments);
  const int step = arguments.step;
  const bool is_last = step + 1 == arguments.common.horizon;
  for (int unit = team.index; unit < arguments.common.plans * tiles; unit += team.count) {
    Stepper<Model> stepper(model, arguments, work, unit / tiles, unit % tiles);
    const Slots total = tiled(arguments.tiles) + unit * arguments.tile_slots;
    const Slots states = total + 1;
    const Slots tape = states + model.state;
    if (arguments.phase == Phase::Begin) {
      stepper.start_features();
      stepper.write_inputs(stepper.rows_in(arguments.signals, 0), 0);
    } else if (arguments.phase == Phase::Advance) {
      auto&& forward = model.forward(stepper.frame);
      step == 0 ? forward.start(stepper.frame) : forward.restore(states);
      stepper.draw(step);
      stepper.template advance<true>(forward, stepper.rows_in(arguments.signals, step), tape, step);
      forward.save(states);
      if (model.risk != Risk::Mean && worker() == 0) {
        total[0] = (step == 0 ? Real{} : total[0]) + stepper.discounted(step) * forward.results[Reward];
      }
      if (!is_last) {
        stepper.write_inputs(stepper.rows_in(arguments.signals, step + 1), step + 1);
      }
    } else {
      auto&& backward = model.backward(stepper.frame);
      is_last ? backward.start(stepper.frame) : backward.restore(states);
      stepper.tile.read_feedback(is_last ? nullptr : stepper.rows_in(arguments.errors, step + 1));
      stepper.back_step(backward, stepper.rows_in(arguments.errors, step), tape,
                        stepper.objective_weight(total[0]), step);
      backward.save(states);
    }
  }
}

/// `Activate` the outputs of a layer, or multiply the errors of its inputs by their `Slope`.
template <class Model>
GRADPLAN_INLINE void finish_layer(const Model& model, const NetworkArguments& arguments, Team team) {
  const NetworkLayout layout = model.layout();
  const bool forwards = arguments.phase == Phase::Activate;
  LayerLayout layer{};
  GRADPLAN_UNROLL(9)
  for (int index = 0; index < layout.layer_count; ++index) {
    layer = index == arguments.layer ? layout.layers[index] : layer;
  }
  const unsigned width = forwards ? layer.columns : layer.back_columns;
  const long long rows = 1LL * sample_tiles(arguments) * kLanes;
  for (int network = 0; network < arguments.common.plans; ++network) {
    const long long first = (network * arguments.network_rows + arguments.step * rows) * layout.row +
                            (forwards ? layer.output : layer.input);
    Scalar* signals = static_cast<Scalar*>(arguments.signals) + first;
    Scalar* errors = static_cast<Scalar*>(arguments.errors) + first;
    for_own_packs(team, rows * width, [&](long long place) {
      const long long at = place / width * layout.row + place % width;
      if (forwards) {
        pack(signals + at) = activate(layout.activation, pack(signals + at));
      } else {
        pack(errors + at) *= input_slope(layout.activation, arguments.layer, pack(signals + at));
      }
    });
  }
}

} // namespace gradplan::kernel
