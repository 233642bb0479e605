#pragma once

// Included by network_layers.hpp.

#include "kernel/network_products_host.hpp"

namespace gradplan::kernel {

/// From the inputs in a tile's rows to their outputs. A GPU copies the weights to `room`, if there is any.
class ForwardLayers {
public:
  GRADPLAN_INLINE ForwardLayers(const Scalar* weights, const Scalar* /*room*/) : weights_(weights) {}

  GRADPLAN_INLINE void run(const NetworkLayout& layout, int rows, Scalar* signals) const {
    GRADPLAN_UNROLL(9)
    for (int index = 0; index < layout.layer_count; ++index) {
      const LayerLayout& layer = layout.layers[index];
      const bool hidden = index + 1 < layout.layer_count;
      multiply_rows({signals + layer.input, weights_ + layer.weights, signals + layer.output, layout.row,
                     rows, layer.depth, layer.columns},
                    [&](Real x, int /*at*/) { return hidden ? activate(layout.activation, x) : x; });
    }
  }

private:
  const Scalar* weights_;
};

/// From the errors of the outputs to those of the inputs. `room` takes the transposed weights, and still has
/// them unless this is the first tile of a network.
class BackwardLayers {
public:
  GRADPLAN_INLINE BackwardLayers(const NetworkLayout& layout, const Scalar* weights, Scalar* room, bool first)
      : transposed_(room) {
    for (int index = 0; first && index < layout.layer_count; ++index) {
      const LayerLayout& layer = layout.layers[index];
      for (int input = 0; input < layer.back_columns; ++input) {
        for (int output = 0; output < layer.back_depth; ++output) {
          room[layer.back_weights + output * layer.back_columns + input] =
              input < layer.one ? weights[layer.weights + input * layer.columns + output] : 0;
        }
      }
    }
  }

  GRADPLAN_INLINE void run(const NetworkLayout& layout, int rows, const Scalar* signals,
                           Scalar* errors) const {
    GRADPLAN_UNROLL(9)
    for (int index = layout.layer_count - 1; index >= 0; --index) {
      const LayerLayout& layer = layout.layers[index];
      multiply_rows({errors + layer.output, transposed_ + layer.back_weights, errors + layer.input,
                     layout.row, rows, layer.back_depth, layer.back_columns},
                    [&](Real x, int at) {
                      return x * input_slope(layout.activation, index, pack(signals + layer.input + at));
                    });
    }
  }

private:
  const Scalar* transposed_;
};

/// Lanes past the last row repeat the first.
GRADPLAN_INLINE Real get_column(const Scalar* first, int stride, int rows) {
  if (rows == 1) {
    return splat(*first);
  }
  return from_lanes([&](int lane) { return first[lane < rows ? lane * stride : 0]; });
}

GRADPLAN_INLINE void put_column(Scalar* first, int stride, int rows, Real value) {
  for (int lane = 0; lane < rows; ++lane) {
    first[1LL * lane * stride] = reinterpret_cast<const Scalar*>(&value)[lane];
  }
}

/// Calls `work` with the place of each pack of `count` scalars that is this team's.
template <class Work> GRADPLAN_INLINE void for_own_packs(Team team, long long count, Work work) {
  const long long packs = count / kPack;
  for (long long at = packs * team.index / team.count; at < packs * (team.index + 1) / team.count; ++at) {
    work(at * kPack);
  }
}

/// Calls `work` with each number below `count`, in one of the team's threads.
template <class Work> GRADPLAN_INLINE void for_each_in_team(int count, Work work) {
  for (int at = 0; at < count; ++at) {
    work(at);
  }
}

} // namespace gradplan::kernel
