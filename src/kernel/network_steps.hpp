#pragma once

// One tile of a network's rollouts, a step at a time.

#include "kernel/network_tile.hpp"
#include "kernel/noise.hpp"
#include "kernel/optimizer.hpp"

namespace gradplan::kernel {

GRADPLAN_INLINE int sample_tiles(const NetworkArguments& arguments) {
  return (arguments.common.samples + kLanes - 1) / kLanes;
}

GRADPLAN_INLINE Scalar* network_row(const NetworkArguments& arguments, void* array, int network) {
  return static_cast<Scalar*>(array) + network * arguments.common.plan_slots;
}

template <class Model> struct Stepper {
  const Model& model;
  const NetworkArguments& arguments;
  Frame frame;
  Slots noise;
  Tile tile;
  NoiseKey key;
  int network;
  /// Among the network's tiles.
  int index;

  GRADPLAN_INLINE Stepper(const Model& of, const NetworkArguments& given, Slots work, int in_network, int at)
      : model(of), arguments(given), frame(given.common, work), noise(work + of.work),
        tile(of, given, noise + kDrawnSteps * (of.uniforms + of.normals), in_network),
        // Common random numbers: all networks draw the same noise.
        key{given.common.seed, *given.epoch, Bits{},
            lane_numbers() + (given.first_sample + static_cast<unsigned>(at * kLanes))},
        network(in_network), index(at) {
    frame.record = tile.features;
    frame.recording = Recording::AllRollouts;
    frame.gradient = tile.gradient;
    frame.feedback = tile.feedback;
    GRADPLAN_UNROLL(16)
    for (int setting = 0; setting < kSettingCount; ++setting) {
      frame.settings[setting] = splat(tile.settings[setting]);
    }
  }

  /// Leaves out the rows of the lanes that hold no sample.
  GRADPLAN_INLINE void trim() {
    const int left = arguments.common.samples - index * kLanes;
    tile.rows = kGpu || left > kLanes ? kLanes : left;
  }

  /// A step's tape is followed by its parameters and their slopes.
  [[nodiscard]] GRADPLAN_INLINE int tape_slots() const { return model.tape + 2 * model.parameters; }

  /// Where this tile's rows at a step lie for a library's products.
  [[nodiscard]] GRADPLAN_INLINE Scalar* rows_in(void* array, int step) const {
    const long long row =
        network * arguments.network_rows + (1LL * step * sample_tiles(arguments) + index) * kLanes;
    return static_cast<Scalar*>(array) + row * tile.layout.row;
  }

  GRADPLAN_INLINE void start_features() const {
    GRADPLAN_OWN_ROWS(slot, tile.layout.features) {
      tile.features[slot] = splat(static_cast<const Scalar*>(arguments.first_features)[slot]);
    }
    sync_team();
  }

  GRADPLAN_INLINE void write_inputs(Scalar* signals, int step) const {
    tile.write_inputs(signals, static_cast<Scalar>(step) / static_cast<Scalar>(arguments.common.horizon));
  }

  GRADPLAN_INLINE void draw(int step) const { draw_noise(noise, model.uniforms, model.normals, key, step); }

  /// Acts by the outputs in `signals`, and leaves the next step's features.
  template <bool Keeps, class Forward>
  GRADPLAN_INLINE void advance(Forward& forward, const Scalar* signals, Slots tape, int step) {
    frame.tape = tape + 1LL * step * tape_slots();
    tile.template read_heads<Keeps>(signals, frame.tape + model.tape);
    frame.parameters = tile.parameters;
    frame.noise = noise + step % kDrawnSteps * (model.uniforms + model.normals);
    forward.step(frame);
    forward.commit();
    sync_team();
  }

  [[nodiscard]] GRADPLAN_INLINE Real discounted(int step) const {
    const Scalar discount = tile.settings[Discount];
    return discount == 1 || step == 0 ? splat(1) : power(splat(discount), splat(static_cast<Scalar>(step)));
  }

  /// Each lane's share of the objective, given its return.
  [[nodiscard]] GRADPLAN_INLINE Real objective_weight(Real total) const {
    const Real sample = to_real(lane_numbers() + static_cast<unsigned>(index * kLanes));
    const Mask used = sample < splat(static_cast<Scalar>(arguments.common.samples));
    const Real share = splat(1) / splat(static_cast<Scalar>(arguments.all_samples));
    if (model.risk == Risk::Mean) {
      return select(used, share, splat(0));
    }
    Real move{};
    const Real weight = risk_weight(model.risk, splat(static_cast<Scalar>(arguments.risk_parameter)), total,
                                    splat(tile.settings[Level]), splat(tile.settings[Spread]), move);
    if (worker() == 0) {
      tiled(arguments.moves)[network * sample_tiles(arguments) + index] =
          select(used, share * move, splat(0));
    }
    return select(used, share * weight, splat(0));
  }

  /// Takes the feedback one step back, and leaves the errors of that step's outputs.
  template <class Backward>
  GRADPLAN_INLINE void back_step(Backward& backward, Scalar* errors, Slots tape, Real share, int step) {
    frame.tape = tape + 1LL * step * tape_slots();
    frame.parameters = frame.tape + model.tape;
    frame.settings[Weight] = share * discounted(step);
    backward.step(frame);
    backward.commit();
    sync_team();
    tile.write_errors(errors, frame.parameters, frame.parameters + model.parameters, share);
  }
};

} // namespace gradplan::kernel
