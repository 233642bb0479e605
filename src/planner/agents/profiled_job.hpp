#pragma once

#include "placement/profile/profiler.hpp"
#include "planner/search/setup.hpp"

namespace gradplan {

/// The job that planning with these options would run, at a fixed learning rate. With a `device`, it has the
/// batch that it would have there.
ProfiledJob profiled_job(const Task& task, PlanOptions options, const Backend* device = nullptr);
Profile profile_model(const Model& model, const ProfileOptions& given,
                      const OpenBackend& open = open_backend);

} // namespace gradplan
