#include "planner/schedule/placement.hpp"

#include "compiler/programs/episode.hpp"
#include "planner/schedule/gpu_scaling.hpp"
#include "planner/schedule/placer.hpp"
#include "planner/schedule/trial.hpp"
#include "runtime/shards/plan_squad.hpp"

#include <future>

namespace gradplan {
namespace {

/// A search over plans, as a `Placer` sees it.
class PlanJob {
public:
  using Loaded = Kernels;

  PlanJob(const Task& task, const Setup& setup)
      : task_(task), setup_(setup), step_(task.training(setup.training).program),
        workload_(expected_workload(task, setup)), round_(expected_round(task, setup, workload_)) {}

  [[nodiscard]] Prospect prospect() const {
    return {.workload = workload_,
            .is_brief = is_brief(work(step_), setup_, workload_),
            .hoped_on_gpu = hoped_gpu_cost(step_, setup_, round_),
            .gpu_compile_seconds = likely_gpu_compile_seconds(step_),
            .may_split = true};
  }

  [[nodiscard]] Logbook logbook() const { return {step_, setup_, round_}; }

  [[nodiscard]] std::unique_ptr<Kernels> load(const Backend& backend) const {
    auto kernels = std::make_unique<Kernels>(prepare_kernels(task_, setup_, step_, backend));
    load_kernels(*kernels);
    return kernels;
  }

  void rehearse(Kernels& trains, Kernels& judges) const { trial(trains, judges).rehearse(); }

  double epoch_seconds(Kernels& trains) const {
    return trial(trains, trains).epoch_seconds(frugal_timer(setup_.look_ahead), workload_);
  }

  double round_seconds(Kernels& trains, Kernels& judges) const {
    return trial(trains, judges).round_seconds(frugal_timer(setup_.look_ahead), round_);
  }

  /// On an even share each.
  [[nodiscard]] std::vector<double> time_members(const std::shared_ptr<Fleet>& fleet) const {
    TrainingJob job = setup_.job(task_, 0);
    const Shard even = fleet->divide(job.plans, job.samples, !job.tied).shards.front();
    job.plans = even.plans;
    job.samples = even.samples;
    return time_plans(fleet, step_, job, encode_start(task_.dynamics(), task_.model().initial_state));
  }

  [[nodiscard]] Candidate predict(const Kernels& one, const Candidate& on_one, int gpus) const {
    return predict_on_gpus(on_one, gpus, step_, *one.trainer, one.backend, round_);
  }

private:
  Trial trial(Kernels& trains, Kernels& judges) const {
    return {task_, setup_, *trains.trainer, *judges.judge};
  }

  const Task& task_;
  const Setup& setup_;
  Program step_;
  Workload workload_;
  RoundShape round_;
};

} // namespace

bool can_compile(const Backend& cpu) {
  try {
    cpu.device->load(R"(extern "C" void gradplan_kernel(const void*, int, int) {})");
    return true;
  } catch (const Error&) {
    return false;
  }
}

Kernels prepare_kernels(const Task& task, const Setup& setup, const Program& step, const Backend& backend) {
  return {backend, std::make_unique<Trainer>(backend, step, setup.job(task, 0)),
          std::make_unique<Judge>(task, backend, setup.options.objective,
                                  stream_seed(setup.options.execution.seed, Stream::Judging), setup.plans)};
}

void load_kernels(Kernels& kernels) {
  Rollouts& rollouts = kernels.judge->rollouts();
  const bool is_ready = rollouts.backend().device->holds(rollouts.plan().source);
  auto judge = std::async(is_ready ? std::launch::deferred : std::launch::async, [&] { rollouts.load(); });
  kernels.trainer->load();
  judge.get();
  kernels.judge->load_followers();
}

Kernels place_kernels(const Task& task, const Setup& setup, const OpenBackend& open) {
  const PlanJob job(task, setup);
  const auto [trains, judges, tried] = Placer(job, setup, open).place();
  if (tried) {
    trains->trainer->clear();
  }
  return {trains->backend, std::move(trains->trainer), std::move((judges ? judges : trains)->judge)};
}

} // namespace gradplan
