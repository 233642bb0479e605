#pragma once

#include "compiler/programs/task.hpp"
#include "placement/profile/device_bench.hpp"

#include <gradplan/profile.hpp>

namespace gradplan {

/// Gives the job at another batch size, or as it was asked for with 0.
using JobAtBatch = std::function<ProfiledJob(int batch)>;

Profile profile_job(const Task& task, const JobAtBatch& job, const ProfileOptions& options,
                    const OpenBackend& open);

/// The least batch from which the GPU is quicker at every point where both devices were timed.
std::optional<int> gpu_wins_from(std::span<const SweepPoint> sweep);

} // namespace gradplan
