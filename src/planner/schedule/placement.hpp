#pragma once

#include "planner/search/judge.hpp"
#include "planner/setup.hpp"

#include <functional>

namespace gradplan {

/// A planner's kernels, loaded on their devices.
struct Kernels {
  /// Where training runs.
  Backend backend;
  std::unique_ptr<Trainer> trainer;
  std::unique_ptr<Judge> judge;
};

using OpenBackend = std::function<Backend(DeviceKind, const Execution&)>;

/// Chooses the devices, unless the options name one, and compiles.
Kernels place_kernels(const Task& task, const Setup& setup, const OpenBackend& open = Backend::open);

/// Both kernels on one back end, not yet compiled. `step` is the training program.
Kernels prepare_kernels(const Task& task, const Setup& setup, const Program& step, const Backend& backend);
/// Compiles the two side by side.
void load_kernels(Kernels& kernels);

/// What each device behind a back end gets of the batch.
std::vector<DeviceShare> device_shares(const Backend& backend, const Setup& setup);

} // namespace gradplan
