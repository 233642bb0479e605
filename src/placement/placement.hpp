#pragma once

#include "core/clock.hpp"
#include "engine/trainer.hpp"
#include "placement/job.hpp"

namespace gradplan {

/// Chooses the devices, unless the job's execution names them, and compiles.
Kernels place(const PlacementJob& job, const OpenBackend& open, const Clock& clock = kWallClock);

} // namespace gradplan
