#pragma once

#include "core/clock.hpp"
#include "engine/trainer.hpp"
#include "placement/job.hpp"

namespace gradplan {

/// Chooses the devices, unless the job's execution names them, and compiles. With no `why_no_gpu`, there may
/// be a GPU.
Kernels place(const PlacementJob& job, const OpenBackend& open, const Clock& clock = kWallClock,
              WhyNoGpu why_no_gpu = nullptr);

} // namespace gradplan
