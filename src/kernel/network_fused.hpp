#pragma once

// Whole rollouts with the layers inside: forwards, then backwards.
//
// A GPU's block keeps one step's rows in shared memory, and the weights there or in registers. It leaves
// copies of the rows for cuBLAS to make the weights' gradient from. A CPU's thread keeps all its rows, and
// makes that as it goes.

#include "kernel/network_steps.hpp"

namespace gradplan::kernel {

template <class Model> struct FusedSweep {
  Stepper<Model> stepper;
  Slots tape;
  /// The transposed weights; on the GPU the weights themselves while it goes forwards.
  Scalar* near_weights;
  Scalar* errors;
  Scalar* signals;

  GRADPLAN_INLINE FusedSweep(const Stepper<Model>& given, Scalar* near, Slots tape_slots)
      : stepper(given), tape(tape_slots), near_weights(near), errors(near + weights_room(given.tile.layout)),
        signals(kGpu ? errors : errors + 1LL * kGatheredRows * given.tile.layout.row) {
    stepper.trim();
  }

  static GRADPLAN_INLINE int weights_room(const NetworkLayout& layout) {
    return layout.weights > layout.back_weights ? layout.weights : layout.back_weights;
  }

  [[nodiscard]] GRADPLAN_INLINE const Scalar* weights() const {
    return network_row(stepper.arguments, stepper.arguments.weights, stepper.network);
  }
  [[nodiscard]] GRADPLAN_INLINE int step_size() const { return stepper.tile.rows * stepper.tile.layout.row; }

  template <class Forward> GRADPLAN_INLINE Real go_forwards(Forward& forward) {
    const ForwardLayers layers(weights(), near_weights);
    forward.start(stepper.frame);
    stepper.start_features();
    Real total{};
    for (int step = 0; step < stepper.arguments.common.horizon; ++step) {
      Scalar* rows = kGpu ? signals : signals + 1LL * step * step_size();
      if (step % kDrawnSteps == 0) {
        stepper.draw(step);
      }
      stepper.write_inputs(rows, step);
      layers.run(stepper.tile.layout, stepper.tile.rows, rows);
#ifdef __CUDACC_RTC__
      copy_scalars(rows, stepper.rows_in(stepper.arguments.signals, step), step_size());
#endif
      stepper.template advance<true>(forward, rows, tape, step);
      if (stepper.model.risk != Risk::Mean) {
        total += stepper.discounted(step) * forward.results[Reward];
      }
    }
    return total;
  }

  /// `gradient` is the CPU's sum for this chunk, which its first tile starts.
  template <class Backward>
  GRADPLAN_INLINE void go_backwards(Backward& backward, Real share, [[maybe_unused]] Scalar* gradient,
                                    bool starts) {
    const NetworkArguments& arguments = stepper.arguments;
    const Tile& tile = stepper.tile;
    const BackwardLayers layers(tile.layout, weights(), near_weights, starts);
    backward.start(stepper.frame);
    tile.read_feedback(nullptr);
    const int group = kGpu ? 1 : kGatheredRows / tile.rows;
    for (int step = arguments.common.horizon - 1; step >= 0; --step) {
      const Scalar* seen =
          kGpu ? stepper.rows_in(arguments.signals, step) : signals + 1LL * step * step_size();
      Scalar* rows = errors + 1LL * (step % group) * step_size();
      if (kGpu && step > 0) {
        prefetch(stepper.rows_in(arguments.signals, step - 1) + own_lane(), tile.layout.row);
        prefetch((tape + (step - 1LL) * stepper.tape_slots()).first, stepper.tape_slots());
      }
      stepper.back_step(backward, rows, tape, share, step);
      layers.run(tile.layout, tile.rows, seen, rows);
#ifdef __CUDACC_RTC__
      copy_scalars(rows, stepper.rows_in(arguments.errors, step), step_size());
#else
      const int steps = arguments.common.horizon - step;
      for (int layer = 0;
           step % group == 0 && arguments.cut != Cut::AfterBackward && layer < tile.layout.layer_count;
           ++layer) {
        add_outer_products(tile.layout.layers[layer], seen, rows, tile.layout.row,
                           (steps < group ? steps : group) * tile.rows, gradient, !starts || steps > group);
      }
#endif
      tile.read_feedback(rows);
    }
  }
};

/// On the CPU a unit of work is every `chunks`-th tile of one network; on the GPU it is one tile.
template <class Model>
GRADPLAN_INLINE void sweep_fused(Model& model, const NetworkArguments& arguments, Team team, Scalar* near,
                                 Slots work, Slots tape) {
  const int tiles = sample_tiles(arguments);
  const int chunks = kGpu ? tiles : arguments.chunks;
  for (int unit = team.index; unit < arguments.common.plans * chunks; unit += team.count) {
    for (int index = unit % chunks; index < tiles; index += chunks) {
      FusedSweep<Model> sweep({model, arguments, work, unit / chunks, index}, near, tape);
      auto&& forward = model.forward(sweep.stepper.frame);
      const Real share = sweep.stepper.objective_weight(sweep.go_forwards(forward));
      if (arguments.cut != Cut::AfterForward) {
        auto&& backward = model.backward(sweep.stepper.frame);
        sweep.go_backwards(backward, share, network_row(arguments, arguments.partial, unit), index < chunks);
      }
    }
  }
}

} // namespace gradplan::kernel
