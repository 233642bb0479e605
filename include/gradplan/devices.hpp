#pragma once

#include <string>
#include <vector>

namespace gradplan {

/// Something on this machine that gradplan can use.
struct Component {
  /// `compiler`, `cpu`, `driver`, `gpu`, `nvrtc`, `cublas` or `nccl`. There is a `gpu` for each card, in
  /// CUDA's order, or else one that is not usable.
  std::string name;
  bool usable = false;
  /// What was found, or what is wrong.
  std::string detail;
  /// If it is not usable: what is lost, and what to do about it.
  std::string advice{};
};

/// Tries the compiler and starts the NVIDIA driver, which can take a second.
std::vector<Component> find_components();

} // namespace gradplan
