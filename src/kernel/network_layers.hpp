#pragma once

// A policy network over one tile of rollouts: features in, parameters out, and their adjoints back.

#include "kernel/network_products.hpp"

namespace gradplan::kernel {

/// In f32, nine terms of Lambert's continued fraction, which reach 1 where tanh is within 7e-6 of it.
GRADPLAN_INLINE Real quick_tanh(Real a) {
  if constexpr (sizeof(Scalar) == sizeof(double)) {
    return hyperbolic_tangent(a);
  }
  const Real x = clamp(a, splat(-6.25), splat(6.25));
  const Real s = x * x;
  return x * (splat(34459425) + s * (splat(4729725) + s * (splat(135135) + s * (splat(990) + s)))) /
         (splat(34459425) + s * (splat(16216200) + s * (splat(945945) + s * (splat(13860) + s * splat(45)))));
}

/// Each keeps zero at zero, and so the padding.
GRADPLAN_INLINE Real activate(Nonlinearity activation, Real x) {
  switch (activation) {
  case Nonlinearity::Tanh: return quick_tanh(x);
  case Nonlinearity::Relu: return larger(x, splat(0));
  default: return select(splat(0) < x, x, exponential(clamp(x, splat(-80), splat(0))) - splat(1));
  }
}

/// The slope of what made a layer's input `y`: the clamp, or the activation.
GRADPLAN_INLINE Real input_slope(const NetworkLayout& layout, int layer, Real y) {
  if (layer == 0) {
    return as_real(absolute(y) < splat(kInputLimit));
  }
  switch (layout.activation) {
  case Nonlinearity::Tanh: return splat(1) - y * y;
  case Nonlinearity::Relu: return as_real(splat(0) < y);
  default: return smaller(y, splat(0)) + splat(1);
  }
}

GRADPLAN_INLINE HeadShape shape_of(const Scalar* head) {
  return static_cast<HeadShape>(static_cast<int>(read_only(head)));
}

/// One network over one tile, with the slots that it exchanges with the generated step.
struct Tile {
  NetworkLayout layout;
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
      : layout(model.layout()),
        norms(static_cast<const Scalar*>(arguments.norms) + 2LL * network * (layout.features + 1)),
        heads(static_cast<const Scalar*>(arguments.heads) + 3LL * network * layout.heads),
        settings(static_cast<const Scalar*>(arguments.settings) + 1LL * network * kNetworkSettingCount),
        features(noise_end), feedback(features + layout.features),
        parameters(feedback + (layout.features + 1)), gradient(parameters + model.parameters) {}

  [[nodiscard]] GRADPLAN_INLINE int output() const { return layout.layers[layout.layer_count - 1].output; }

  /// Pads a row's part from column `first` to `end` with zeros, but for a 1 at column `one`.
  GRADPLAN_INLINE void pad(Scalar* part, int first, int end, int one) const {
    for (int column = first + worker(); column < end; column += kWorkers) {
      put_column(part + column, layout.row, rows, splat(column == one ? 1 : 0));
    }
  }

  /// `time` is the share of the horizon that has passed.
  GRADPLAN_INLINE void write_inputs(Scalar* signals, Scalar time) const {
    const int inputs = layout.features + 1;
    for (int input = worker(); input < inputs; input += kWorkers) {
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

  GRADPLAN_INLINE void run_layers(const Scalar* weights, Scalar* signals) const {
    GRADPLAN_UNROLL(9)
    for (int index = 0; index < layout.layer_count; ++index) {
      const LayerLayout& layer = layout.layers[index];
      const bool hidden = index + 1 < layout.layer_count;
      multiply_rows({signals + layer.input, weights + layer.weights, signals + layer.output, layout.row, rows,
                     layer.depth, layer.columns},
                    [&](Real x, int /*at*/) { return hidden ? activate(layout.activation, x) : x; });
    }
  }

  /// Sets `count` parameters; those past the heads are multipliers, and stay zero. A training step keeps
  /// them, and then the heads' slopes, in `kept`.
  template <bool Keeps> GRADPLAN_INLINE void read_heads(const Scalar* signals, int count, Slots kept) const {
    for (int slot = worker(); slot < count; slot += kWorkers) {
      Real value{};
      Real slope{};
      if (slot < layout.heads) {
        const Scalar* head = heads + 3LL * slot;
        const HeadShape shape = shape_of(head);
        value = get_column(signals + output() + slot, layout.row, rows);
        slope = splat(1);
        if (shape != HeadShape::Linear) {
          const Real tail = exponential(larger(-absolute(value), splat(-80)));
          const Real high = splat(1) / (splat(1) + tail);
          const Real sigmoid = select(value < splat(0), tail * high, high);
          slope = shape == HeadShape::Sigmoid ? tail * high * high : sigmoid;
          value = shape == HeadShape::Sigmoid ? sigmoid : larger(value, splat(0)) - logarithm(high);
        }
        value = splat(read_only(head + 1)) + splat(read_only(head + 2)) * value;
        slope *= splat(read_only(head + 2));
      }
      parameters[slot] = value;
      if constexpr (Keeps) {
        kept[slot] = value;
        kept[count + slot] = slope;
      }
    }
    sync_team();
  }

  /// One rollout whose gradient is not finite must not spoil the sum over the others.
  GRADPLAN_INLINE void write_errors(Scalar* errors, Slots values, Slots slopes, Real share) const {
    const Real penalty = absolute(share) * splat(read_only(settings + SaturationPenalty));
    for (int slot = worker(); slot < layout.heads; slot += kWorkers) {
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

  GRADPLAN_INLINE void run_layers_back(const Scalar* transposed, const Scalar* signals,
                                       Scalar* errors) const {
    GRADPLAN_UNROLL(9)
    for (int index = layout.layer_count - 1; index >= 0; --index) {
      const LayerLayout& layer = layout.layers[index];
      multiply_rows(
          {errors + layer.output, transposed + layer.back_weights, errors + layer.input, layout.row, rows,
           layer.back_depth, layer.back_columns},
          [&](Real x, int at) { return x * input_slope(layout, index, pack(signals + layer.input + at)); });
    }
  }

  /// The last step has no `errors` after it.
  GRADPLAN_INLINE void read_feedback(const Scalar* errors) const {
    const Scalar share = read_only(settings + GradientDiscount) * read_only(settings + PolicyFeedback);
    for (int slot = worker(); slot < layout.features; slot += kWorkers) {
      const Scalar scale = share * read_only(norms + layout.features + 1 + slot);
      feedback[slot] =
          errors != nullptr ? splat(scale) * get_column(errors + slot, layout.row, rows) : Real{};
    }
    if (worker() == 0) {
      feedback[layout.features] = splat(read_only(settings + GradientDiscount));
    }
    sync_team();
  }

  GRADPLAN_INLINE void transpose_weights(const Scalar* weights, Scalar* transposed) const {
    GRADPLAN_UNROLL(9)
    for (int index = 0; index < layout.layer_count; ++index) {
      const LayerLayout& layer = layout.layers[index];
      for_each_in_team(layer.back_depth * layer.back_columns, [&](int at) {
        const int input = at % layer.back_columns;
        transposed[layer.back_weights + at] =
            input < layer.one ? weights[layer.weights + input * layer.columns + at / layer.back_columns] : 0;
      });
    }
    sync_team();
  }
};

} // namespace gradplan::kernel
