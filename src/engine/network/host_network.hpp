#pragma once

#include "engine/network/network.hpp"

#include <array>
#include <span>

namespace gradplan {

/// Evaluates a network for one input at a time. It needs no compiler and, once built, allocates nothing.
/// Each sum is taken in the order of its inputs, so the result does not depend on the width of vectors.
class HostNetwork {
public:
  /// As many values as are computed together in registers.
  struct alignas(64) Panel {
    static constexpr int kWidth = 32;
    std::array<float, kWidth> values{};
  };

  /// For each panel of outputs, the biases and then the weights of each input.
  struct PackedLayer {
    int inputs = 0;
    std::vector<Panel> rows;
    std::vector<Panel> outputs;
  };

  /// The network must outlive this. With `narrow` it keeps to the vectors that every processor has.
  explicit HostNetwork(const Network& network, bool narrow = false);

  /// From inputs that are not yet normalised, a parameter for each head, valid until the next call.
  std::span<const double> run(std::span<const double> inputs);

private:
  const Network& network_;
  void (*forward_)(std::span<PackedLayer> layers, const Panel* inputs, Activation activation);
  std::vector<Panel> inputs_;
  std::vector<PackedLayer> layers_;
  std::vector<double> parameters_;
};

} // namespace gradplan
