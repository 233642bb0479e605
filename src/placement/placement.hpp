#pragma once

#include "core/clock.hpp"
#include "engine/trainer.hpp"
#include "placement/job.hpp"

namespace gradplan {

/// Whether `Auto` takes the CPU for now, since a GPU that starts meanwhile would still have most of the time.
bool gpu_joins_later(const PlacementJob& job, WhyNoGpu why_no_gpu);

/// Tells the user why `Auto` plans without a GPU that it wanted.
void note_staying_on_cpu(const Execution& execution, const std::string& failure);

/// Chooses the devices, unless the job's execution names them, and compiles. With no `why_no_gpu`, there may
/// be a GPU.
Kernels place(const PlacementJob& job, const OpenBackend& open, const Clock& clock = kWallClock,
              WhyNoGpu why_no_gpu = nullptr);

} // namespace gradplan
