#pragma once

#include "engine/network/network.hpp"
#include "kernel/network_arguments.hpp"
#include "runtime/backend.hpp"

#include <span>

namespace gradplan {

struct NetworkShape {
  Activation activation = Activation::Tanh;
  /// Over the whole window.
  int features = 0;
  std::vector<int> hidden;
  int heads = 0;

  /// Of the inputs, each hidden layer and the outputs.
  [[nodiscard]] std::vector<int> widths() const;
  [[nodiscard]] double weights() const;
};

/// Pads the layers to what the back end's products work in.
kernel::NetworkLayout lay_out(const NetworkShape& shape, const Backend& backend);
/// Scalars from one network's weights, moments or gradient to the next's.
std::int64_t weight_slots(const kernel::NetworkLayout& layout);
/// A network of the layout's shape, to and from the policy that a `ParameterStore` holds.
void flatten(const Network& network, const kernel::NetworkLayout& layout, std::vector<double>& policy);
void unflatten(std::span<const double> policy, const kernel::NetworkLayout& layout, Network& network);
/// Only the layers, from values that are laid out like the weights.
void unflatten(std::span<const double> weights, const kernel::NetworkLayout& layout,
               std::vector<Layer>& layers);
/// The slot of each layer's weights, row by row, and then of its biases.
std::vector<std::int64_t> slots_of_weights(const kernel::NetworkLayout& layout,
                                           const std::vector<Layer>& layers);
/// As an initialiser in a kernel's source.
std::string to_source(const kernel::NetworkLayout& layout);

} // namespace gradplan
