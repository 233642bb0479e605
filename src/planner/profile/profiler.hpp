#pragma once

#include "planner/schedule/placement.hpp"

#include <gradplan/profile.hpp>

namespace gradplan {

Profile profile_task(const Task& task, const ProfileOptions& options,
                     const OpenBackend& open = Backend::open);

/// The least batch from which the GPU is quicker at every point where both devices were timed.
std::optional<int> gpu_wins_from(std::span<const SweepPoint> sweep);

} // namespace gradplan
