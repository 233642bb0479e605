#pragma once

#include "runtime/device.hpp"

#include <string_view>

namespace gradplan {

/// A kind of processor that kernels can be compiled for on another machine.
struct ProcessorTarget {
  std::string_view name;
  /// As in the name of its GCC, and what that is given as `-march`.
  std::string_view machine;
  std::string_view architecture;
  int vector_bytes = 16;
};

/// Throws a usage error, with the choices, for an unknown name. An empty one is the best that this machine
/// runs.
const ProcessorTarget& processor_target(std::string_view name);
bool runs_here(const ProcessorTarget& target);
/// A usual card of an architecture such as `sm_90`. Throws as above.
DeviceInfo gpu_target(std::string_view name);

} // namespace gradplan
