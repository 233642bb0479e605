#pragma once

#include "compiler/programs/task.hpp"
#include "placement/profile/device_bench.hpp"

#include <gradplan/profile.hpp>

namespace gradplan {

/// What the profiler needs of the planner.
struct ProfiledSearch {
  /// The job at another batch size, or as it was asked for with 0.
  std::function<ProfiledJob(int batch)> job_at;
  /// The job with the batch that it has on a device.
  std::function<ProfiledJob(const Backend&)> job_on;
  /// Plans there for about so many seconds.
  std::function<std::optional<RoundProfile>(const Backend&, double seconds)> rounds;
};

Profile profile_job(const Task& task, const ProfiledSearch& search, const ProfileOptions& options,
                    const OpenBackend& open);

/// Why a kernel is where the chosen schedule puts it. `here` and `there` are its times on that device and on
/// the other. The first two schedules are the CPU's and the GPU's.
const char* placement_reason(std::span<const ScheduleProfile> schedules, double here, double there);
/// The least batch from which the GPU is quicker at every point where both devices were timed.
std::optional<int> gpu_wins_from(std::span<const SweepPoint> sweep);

} // namespace gradplan
