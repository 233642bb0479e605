#include "planner/placement.hpp"

#include <future>

namespace gradplan {

Kernels place_kernels(const Task& task, const Setup& setup) {
  const Execution& execution = setup.options.execution;
  const Backend backend =
      Backend::open(execution.device == DeviceKind::Auto ? DeviceKind::Cpu : execution.device, execution);
  Kernels kernels{
      backend,
      std::make_unique<Trainer>(backend, task.training({setup.options.relax}).program, setup.job(task, 0)),
      std::make_unique<Judge>(task, backend, setup.options.objective,
                              stream_seed(execution.seed, Stream::Judging), setup.plans)};
  auto judge = std::async(std::launch::async, [&] { kernels.judge->rollouts().load(); });
  kernels.trainer->load();
  judge.get();
  return kernels;
}

} // namespace gradplan
