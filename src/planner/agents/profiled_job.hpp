#pragma once

#include "placement/profile/profiler.hpp"
#include "planner/search/setup.hpp"

namespace gradplan {

/// The job that planning with these options would run, at a fixed learning rate.
ProfiledJob profiled_job(const Task& task, PlanOptions options);
Profile profile_task(const Task& task, const ProfileOptions& options, const OpenBackend& open = open_backend);

} // namespace gradplan
