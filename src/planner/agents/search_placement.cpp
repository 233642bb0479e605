#include "planner/agents/search_placement.hpp"

#include "planner/population/training_jobs.hpp"
#include "planner/search/widening.hpp"

namespace gradplan {

Kernels place_search(const Task& task, Setup& setup, const PlannerContext& context, const OpenBackend& open,
                     const SearchPlacement& how) {
  const PlacementJob job = placement_job(task, setup, how.job_of(setup));
  GpuHooks hooks{how.start_gpu};
  std::optional<Setup> wide;
  if (how.may_widen && job.mobility.widens()) {
    hooks.widen = [&](const Backend& gpu) {
      // From the usual batch, since the setup's is already the CPU's.
      widen_for(gpu, task, wide.emplace(task, setup.options),
                job.training.network ? job.training.network->shape.weights() : 0);
      return placement_job(task, *wide, how.job_of(*wide));
    };
  }
  Kernels kernels = place(job, open, context.clock, context.why_no_gpu, hooks);
  if (wide && kernels.trainer->backend().kind == DeviceKind::Gpu) {
    setup = std::move(*wide);
  }
  return kernels;
}

} // namespace gradplan
