#pragma once

// A policy network over one tile of rollouts: features in, parameters out, and their adjoints back.

#include "kernel/network_layers.hpp"

namespace gradplan::kernel {

GRADPLAN_INLINE HeadShape shape_of(const Scalar* head) {
  return static_cast<HeadShape>(static_cast<int>(read_only(head)));
}

GRADPLAN_INLINE Scalar* network_settings(const NetworkArguments& arguments, int network) {
  return static_cast<Scalar*>(arguments.settings) + 1LL * network * kNetworkSettingCount;
}

/// One network over one tile, with the slots that it exchanges with the generated step.
struct Tile {
#ifdef __CUDACC_RTC__
  // A copy would lie in local memory, and none of its sizes would be known when compiling.
  static constexpr const NetworkLayout& layout = kLayout;
#else
  NetworkLayout layout;
#endif
  const Scalar* norms;
  const Scalar* heads;
  const Scalar* settings;
  /// The lanes that hold samples.
  int rows = kLanes;
  Slots features;
  /// The features' adjoints, and then the gradient discount.
  Slots feedback;
  Slots parameters;
  Slots gradient;

  /// Those slots follow the work slots and the noise.
  template <class Model>
  GRADPLAN_INLINE Tile(const Model& model, const NetworkArguments& arguments, Slots noise_end, int network)
      :
#ifndef __CUDACC_RTC__
        layout(model.layout()),
#endif
        norms(static_cast<const Scalar*>(arguments.norms) + 2LL * network * (layout.features + 1)),
        heads(static_cast<const Scalar*>(arguments.heads) + 3LL * network * layout.heads),
        settings(network_settings(arguments, network)), features(noise_end),
        feedback(features + layout.features), parameters(feedback + (layout.features + 1)),
        gradient(parameters + model.parameters) {
  }

  [[nodiscard]] GRADPLAN_INLINE int output() const { return layout.layers[layout.layer_count - 1].output; }

  /// Pads a row's part from column `first` to `end` with zeros, but for a 1 at column `one`.
  GRADPLAN_INLINE void pad(Scalar* part, int first, int end, int one) const {
    GRADPLAN_OWN_ROWS(column, end - first) {
      put_column(part + first + column, layout.row, rows, splat(first + column == one ? 1 : 0));
    }
  }

  /// `time` is the share of the horizon that has passed.
  GRADPLAN_INLINE void write_inputs(Scalar* signals, Scalar time) const {
    const int inputs = layout.features + 1;
    GRADPLAN_OWN_ROWS(input, inputs) {
      const Real raw = input < layout.features ? features[input] : splat(time);
      const Real x = (raw - splat(read_only(norms + input))) * splat(read_only(norms + inputs + input));
      put_column(signals + input, layout.row, rows,
                 select(equal(x, x), clamp(x, splat(-kInputLimit), splat(kInputLimit)), splat(0)));
    }
    GRADPLAN_UNROLL(9)
    for (int index = 0; index < layout.layer_count; ++index) {
      const LayerLayout& layer = layout.layers[index];
      pad(signals + layer.input, layer.one, layer.depth, layer.one);
    }
    sync_team();
  }

  /// Sets the parameters. A training step keeps them, and then their slopes, in `kept`.
  template <bool Keeps> GRADPLAN_INLINE void read_heads(const Scalar* signals, Slots kept) const {
    GRADPLAN_OWN_ROWS(slot, layout.heads) {
      const Scalar* head = heads + 3LL * slot;
      const HeadShape shape = shape_of(head);
      const Real offset = splat(read_only(head + 1));
      const Real scale = splat(read_only(head + 2));
      Real value = get_column(signals + output() + slot, layout.row, rows);
      Real slope = splat(1);
      if (shape != HeadShape::Linear) {
        const Real tail = exponential(larger(-absolute(value), splat(-80)));
        const Real high = splat(1) / (splat(1) + tail);
        const Real sigmoid = select(value < splat(0), tail * high, high);
        slope = shape == HeadShape::Sigmoid ? tail * high * high : sigmoid;
        value = shape == HeadShape::Sigmoid ? sigmoid : larger(value, splat(0)) - logarithm(high);
      }
      parameters[slot] = value = offset + scale * value;
      if constexpr (Keeps) {
        kept[slot] = value;
        kept[layout.heads + slot] = scale * slope;
      }
    }
    sync_team();
  }

  /// One rollout whose gradient is not finite must not spoil the sum over the others.
  GRADPLAN_INLINE void write_errors(Scalar* errors, Slots values, Slots slopes, Real share) const {
    const Real penalty = absolute(share) * splat(read_only(settings + SaturationPenalty));
    GRADPLAN_OWN_ROWS(slot, layout.heads) {
      Real error = gradient[slot] * slopes[slot];
      if (const Scalar* head = heads + 3LL * slot;
          shape_of(head) == HeadShape::Sigmoid && read_only(head + 2) > 0) {
        error += penalty *
                 (splat(0.5) - (values[slot] - splat(read_only(head + 1))) * splat(1 / read_only(head + 2)));
      }
      put_column(errors + output() + slot, layout.row, rows,
                 select(absolute(error) < splat(1e25), error, splat(0)));
    }
    pad(errors + output(), layout.heads, layout.layers[layout.layer_count - 1].back_depth, -1);
    sync_team();
  }

  /// The last step has no `errors` after it.
  GRADPLAN_INLINE void read_feedback(const Scalar* errors) const {
    const Scalar share = read_only(settings + GradientDiscount) * read_only(settings + PolicyFeedback);
    GRADPLAN_OWN_ROWS(slot, layout.features) {
      const Scalar scale = share * read_only(norms + layout.features + 1 + slot);
      feedback[slot] =
          errors != nullptr ? splat(scale) * get_column(errors + slot, layout.row, rows) : Real{};
    }
    if (worker() == 0) {
      feedback[layout.features] = splat(read_only(settings + GradientDiscount));
    }
    sync_team();
  }
};

} // namespace gradplan::kernel
