#pragma once

#include "planner/judge.hpp"
#include "planner/setup.hpp"

namespace gradplan {

/// A planner's kernels, loaded on their devices.
struct Kernels {
  /// Where training runs.
  Backend backend;
  std::unique_ptr<Trainer> trainer;
  std::unique_ptr<Judge> judge;
};

/// Chooses the devices, unless the options name one, and compiles.
Kernels place_kernels(const Task& task, const Setup& setup);

} // namespace gradplan
