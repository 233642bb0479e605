#include "planner/agents/search_placement.hpp"

#include "planner/population/training_jobs.hpp"
#include "planner/search/widening.hpp"

namespace gradplan {
namespace {

/// With no compiler, the interpreter would be left with a batch that was meant for all the cores.
void narrow_for_interpreter(const Task& task, Setup& setup, const SearchPlacement& how, Kernels& kernels) {
  const Setup usual(task, setup.options);
  if (setup.members * setup.samples > usual.members * usual.samples) {
    setup = usual;
    kernels = Kernels::like(how.job_of(setup), *kernels.trainer, *kernels.evaluator);
  }
}

} // namespace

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
  const DeviceKind kind = kernels.trainer->backend().kind;
  if (wide && kind == DeviceKind::Gpu) {
    setup = std::move(*wide);
  } else if (kind == DeviceKind::Reference) {
    narrow_for_interpreter(task, setup, how, kernels);
  }
  return kernels;
}

} // namespace gradplan
