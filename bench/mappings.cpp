// Microseconds for an epoch of plans under each mapping that a GPU chooses from, beside what the cost model
// expects of it.

#include "engine/timing.hpp"
#include "planner/agents/profiled_job.hpp"
#include "planner/search/constants.hpp"
#include "runtime/mapping_choice.hpp"
#include "runtime/mapping_cost.hpp"

#include <gradplan/error.hpp>

#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) try {
  using namespace gradplan;
  const int batch = argc > 2 ? static_cast<int>(std::strtol(argv[1], nullptr, 10)) : 0;
  if (batch <= 0) {
    std::fprintf(stderr, "usage: %s BATCH PROBLEM...\n", argv[0]);
    return 2;
  }
  const Task task(checked_model(Model::load({argv + 2, argv + argc})), true);
  const Backend gpu = Backend::open(DeviceKind::Gpu, {});
  ProfiledJob job = profiled_job(task, {.batch = batch});
  const Program& step = job.training.step;
  const Mapping chosen = choose_mapping(step, gpu, batch);
  GpuCostModel model(step);
  std::printf("lanes\tin a thread\tworkers\tform\texpected\tmeasured\n");
  for (const Mapping& mapping : gpu_mappings(step, gpu, batch)) {
    job.training.mapping = mapping;
    const std::unique_ptr<Trainer> trainer = Trainer::make({gpu}, job.training);
    trainer->load();
    job.fill(*trainer);
    const double cycles = model.cycles(mapping, batch, gpu.device->info()) * job.training.horizon;
    std::printf("%d\t%d\t%d\t%s%s\t%.1f\t%.1f%s\n", mapping.lanes, mapping.thread_lanes, mapping.workers,
                mapping.grid ? "grid" : "block", mapping.unrolled ? ", unrolled" : "",
                1e6 * cycles / kFill.gpu_hertz,
                1e6 * epoch_seconds(*trainer, job.start, quick_timer(job.training, kWallClock)),
                mapping == chosen ? "\tchosen" : "");
  }
} catch (const gradplan::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
