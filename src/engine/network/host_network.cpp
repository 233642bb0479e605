#include "engine/network/host_network.hpp"

#include "runtime/cpu/processor.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace gradplan {
namespace {

using Panel = HostNetwork::Panel;
using PackedLayer = HostNetwork::PackedLayer;
constexpr int kWidth = Panel::kWidth;

using Floats4 = float __attribute__((vector_size(16)));
using Floats8 = float __attribute__((vector_size(32)));

template <class Panels> auto& element(Panels&& panels, std::size_t index) {
  return panels[index / kWidth].values[index % kWidth];
}

std::size_t panels_for(int values) {
  return (values + kWidth - 1) / kWidth;
}

// These are inlined so that they take on their caller's instruction set, and pass vectors by reference
// because how a wide one is passed by value depends on that set.

/// exp(x) - 1, for x held to where tanh and ELU are flat in f32.
template <class Floats> [[gnu::always_inline]] inline void exp_minus_one(Floats& x) {
  using Ints = decltype(x < x);
  constexpr float kFlat = 20;
  constexpr float kRounder = 0x1.8p23F;
  x = x < kFlat ? x : kFlat;
  x = x > -kFlat ? x : -kFlat;
  const Floats n = (x * 1.44269504F + kRounder) - kRounder;
  const Floats r = (x - n * 0.693359375F) + n * 2.12194440e-4F;
  const Floats tail =
      1.F / 2 + r * (1.F / 6 + r * (1.F / 24 + r * (1.F / 120 + r * (1.F / 720 + r * (1.F / 5040)))));
  const auto power = reinterpret_cast<Floats>((__builtin_convertvector(n, Ints) + 127) << 23);
  x = power * (r + r * r * tail) + (power - 1);
}

template <class Floats> [[gnu::always_inline]] inline void activate(Floats& x, Activation activation) {
  if (activation == Activation::Relu) {
    x = x > 0 ? x : 0;
    return;
  }
  Floats grown = activation == Activation::Tanh ? x + x : x;
  exp_minus_one(grown);
  x = activation == Activation::Tanh ? grown / (grown + 2) : (x > 0 ? x : grown);
}

template <class Floats>
[[gnu::always_inline]] inline void forward(std::span<PackedLayer> layers, const Panel* inputs,
                                           Activation activation) {
  constexpr int kLanes = sizeof(Floats) / sizeof(float);
  constexpr int kVectors = kWidth / kLanes;
  for (PackedLayer& layer : layers) {
    const Panel* row = layer.rows.data();
    for (Panel& output : layer.outputs) {
      Floats sums[kVectors];
#pragma GCC unroll 8
      for (int i = 0; i < kVectors; ++i) {
        std::memcpy(&sums[i], &row->values[i * kLanes], sizeof(Floats));
      }
      ++row;
      for (int input = 0; input < layer.inputs; ++input, ++row) {
        const float x = element(inputs, input);
#pragma GCC unroll 8
        for (int i = 0; i < kVectors; ++i) {
          Floats weights;
          std::memcpy(&weights, &row->values[i * kLanes], sizeof(Floats));
          sums[i] += weights * x;
        }
      }
#pragma GCC unroll 8
      for (int i = 0; i < kVectors; ++i) {
        Floats value = sums[i];
        if (&layer != &layers.back()) {
          activate(value, activation);
        }
        std::memcpy(&output.values[i * kLanes], &value, sizeof(Floats));
      }
    }
    inputs = layer.outputs.data();
  }
}

void forward_narrow(std::span<PackedLayer> layers, const Panel* inputs, Activation activation) {
  forward<Floats4>(layers, inputs, activation);
}

#if defined(__x86_64__)
[[gnu::target("avx2")]]
#endif
void forward_wide(std::span<PackedLayer> layers, const Panel* inputs, Activation activation) {
  forward<Floats8>(layers, inputs, activation);
}

PackedLayer pack(const Layer& layer) {
  const std::size_t panels = panels_for(layer.outputs);
  const std::size_t height = layer.inputs + 1;
  PackedLayer packed{layer.inputs, std::vector<Panel>(panels * height), std::vector<Panel>(panels)};
  for (std::size_t row = 0; row < height; ++row) {
    const float* from = row == 0 ? layer.biases.data() : &layer.weights[(row - 1) * layer.outputs];
    for (int output = 0; output < layer.outputs; ++output) {
      packed.rows[output / kWidth * height + row].values[output % kWidth] = from[output];
    }
  }
  return packed;
}

double shaped(Head::Shape shape, double z) {
  switch (shape) {
  case Head::Shape::Sigmoid: return 1 / (1 + std::exp(-z));
  case Head::Shape::Softplus: return std::max(z, 0.0) + std::log1p(std::exp(-std::abs(z)));
  default: return z;
  }
}

} // namespace

HostNetwork::HostNetwork(const Network& network, bool narrow)
    : network_(network),
      forward_(narrow || identify_processor().vector_bytes < 32 ? forward_narrow : forward_wide),
      inputs_(panels_for(network.inputs())), parameters_(network.heads.size()) {
  for (const Layer& layer : network.layers) {
    layers_.push_back(pack(layer));
  }
}

std::span<const double> HostNetwork::run(std::span<const double> inputs) {
  const KernelFloatMode mode;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const double x = (inputs[i] - network_.means[i]) * network_.scales[i];
    element(inputs_, i) =
        std::isnan(x) ? 0 : static_cast<float>(std::clamp(x, -Network::kInputLimit, Network::kInputLimit));
  }
  forward_(layers_, inputs_.data(), network_.activation);
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    const Head& head = network_.heads[i];
    parameters_[i] = head.offset + head.scale * shaped(head.shape, element(layers_.back().outputs, i));
  }
  return parameters_;
}

} // namespace gradplan
