#pragma once

#include "kernel/network_arguments.hpp"
#include "runtime/backend.hpp"
#include "runtime/network/network.hpp"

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
/// As an initialiser in a kernel's source.
std::string to_source(const kernel::NetworkLayout& layout);

} // namespace gradplan
