#pragma once

#include "placement/placement.hpp"
#include "planner/search/setup.hpp"

namespace gradplan {

struct SearchPlacement {
  /// What is trained with a setup's batch.
  std::function<TrainingJob(const Setup&)> job_of;
  /// As `GpuHooks::start`.
  StartGpu start_gpu = {};
  /// Whether a GPU that `Auto` takes has the batch that it would have if it were named.
  bool may_widen = true;
};

/// Chooses the devices and compiles. The setup is left with the batch that the kernels have.
Kernels place_search(const Task& task, Setup& setup, const PlannerContext& context, const OpenBackend& open,
                     const SearchPlacement& how);

} // namespace gradplan
