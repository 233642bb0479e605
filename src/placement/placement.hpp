#pragma once

#include "core/clock.hpp"
#include "engine/trainer.hpp"
#include "placement/joining.hpp"

namespace gradplan {

using StartGpu = std::function<void(const GpuJoin&)>;

/// What the search can do for `Auto`. Both are optional.
struct GpuHooks {
  /// Starts a GPU in the background. Placement then compiles for the CPU, and takes that for now.
  StartGpu start = {};
  /// The job with the wider batch that it has on this GPU, if that is taken from the beginning.
  std::function<PlacementJob(const Backend&)> widen = {};
};

/// Tells the user why `Auto` plans without a GPU that it wanted.
void note_staying_on_cpu(const Execution& execution, const std::string& failure);

/// Chooses the devices, unless the job's execution names them, and compiles. With no `why_no_gpu`, there may
/// be a GPU.
Kernels place(const PlacementJob& job, const OpenBackend& open, const Clock& clock = kWallClock,
              WhyNoGpu why_no_gpu = nullptr, const GpuHooks& hooks = {});

} // namespace gradplan
