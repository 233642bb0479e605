// Milliseconds for a network's epoch with its layers fused into the rollout kernel, and with a library
// multiplying them step by step: Eigen on one core of the CPU, or cuBLAS.

#include "engine/network/network_trainer.hpp"
#include "engine/timing.hpp"
#include "planner/agents/profiled_job.hpp"

#include <gradplan/error.hpp>

#include <cstdio>

namespace gradplan {
namespace {

void compare(const Task& task, const Backend& backend, const std::vector<int>& hidden, int samples) {
  ProfiledJob job = profiled_job(
      task,
      {.policy = PolicyKind::Network, .network = {hidden}, .samples = samples, .optimizer = Optimizer::Adam});
  std::printf("%d,%d\t%d", hidden[0], hidden[1], samples);
  for (const auto& [stepwise, tf32] : {std::pair{false, false}, {true, false}, {false, true}, {true, true}}) {
    job.training.network->stepwise = stepwise;
    job.training.network->tf32 = tf32;
    NetworkTrainer trainer(backend, job.training, {{0, 1, 0, samples}, 1});
    if (trainer.is_stepwise() != stepwise || (tf32 && backend.kind != DeviceKind::Gpu)) {
      std::printf("\t-");
      continue;
    }
    trainer.load();
    job.fill(trainer);
    std::printf("\t%.3g", 1e3 * epoch_seconds(trainer, job.start, quick_timer(job.training, kWallClock)));
  }
  std::printf("\n");
}

} // namespace
} // namespace gradplan

int main(int argc, char** argv) try {
  using namespace gradplan;
  const std::string_view device = argc > 2 ? argv[1] : "";
  if (device != "cpu" && device != "gpu") {
    std::fprintf(stderr, "usage: %s cpu|gpu PROBLEM...\n", argv[0]);
    return 2;
  }
  const Task task(checked_model(Model::load({argv + 2, argv + argc})), true, true);
  const Backend backend = Backend::open(device == "gpu" ? DeviceKind::Gpu : DeviceKind::Cpu, {.threads = 1});
  std::printf("hidden\tsamples\tfused\tstepwise\tfused, TF32\tstepwise, TF32\n");
  for (const std::vector<int>& hidden : {std::vector{128, 64}, std::vector{512, 512}}) {
    for (const int samples : device == "gpu" ? std::vector{32, 4096, 32768} : std::vector{32, 256}) {
      compare(task, backend, hidden, samples);
    }
  }
} catch (const gradplan::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
