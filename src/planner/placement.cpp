#include "planner/placement.hpp"

#include "planner/schedule/gpu_scaling.hpp"
#include "planner/schedule/trial.hpp"
#include "planner/spread.hpp"
#include "runtime/clock.hpp"
#include "runtime/shards/ranks.hpp"
#include "runtime/trace_range.hpp"

#include <gradplan/error.hpp>

#include <array>
#include <future>

namespace gradplan {
namespace {

bool can_compile(const Backend& cpu) {
  try {
    cpu.device->load(R"(extern "C" void gradplan_kernel(const void*, int, int) {})");
    return true;
  } catch (const Error&) {
    return false;
  }
}

/// Finds the schedule for one job. A device is opened when it is first needed, and never twice.
class Placer {
public:
  Placer(const Task& task, const Setup& setup, const OpenBackend& open)
      : task_(task), setup_(setup), open_(open), step_(task.training(setup.training).program),
        workload_(expected_workload(task, setup)), round_(expected_round(task, setup, workload_)) {}

  /// With every GPU that is named, or every rank.
  Kernels on(DeviceKind kind) { return loaded(shared(open(kind), named_gpus(setup_.options.execution))); }

  Kernels automatically() {
    try {
      return is_brief(step_, setup_, workload_) ? hand_over(Schedule::Cpu) : fastest();
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::Resource) {
        throw;
      }
      return without_cpu(error);
    }
  }

private:
  [[nodiscard]] Backend open(DeviceKind kind) const { return open_(kind, setup_.options.execution); }

  [[nodiscard]] Kernels loaded(const Backend& backend) const {
    Kernels kernels = prepare_kernels(task_, setup_, step_, backend);
    load_kernels(kernels);
    return kernels;
  }

  Backend shared(const Backend& first, std::span<const int> gpus) {
    Backend backend = spread(first, gpus, setup_, open_);
    weigh_for_plans(backend, task_, setup_, step_, [this]() -> Logbook& { return logbook(); });
    return backend;
  }

  Logbook& logbook() { return logbook_ ? *logbook_ : logbook_.emplace(step_, setup_, round_); }
  Kernels& cpu() { return cpu_ ? *cpu_ : cpu_.emplace(loaded(open(DeviceKind::Cpu))); }

  Kernels& gpu() {
    if (!gpu_) {
      const double start = now();
      const Backend backend = open(DeviceKind::Gpu);
      logbook().record_gpu_start(now() - start);
      gpu_ = loaded(backend);
      logbook().record_gpu_compiled();
    }
    return *gpu_;
  }

  Kernels& training(Schedule schedule) { return schedule == Schedule::Cpu ? cpu() : gpu(); }
  Kernels& judging(Schedule schedule) { return schedule == Schedule::Gpu ? gpu() : cpu(); }
  Trial trial(Schedule schedule) {
    return {task_, setup_, *training(schedule).trainer, *judging(schedule).judge};
  }

  Cost cost(Schedule schedule) {
    if (const std::optional<Cost> known = logbook().cost(schedule)) {
      return *known;
    }
    const TraceRange range("time a schedule");
    const Timer timer = frugal_timer(setup_.look_ahead);
    Trial timed = trial(schedule);
    tried_ = true;
    const double epoch = schedule == Schedule::Split ? gpu_epoch_ : timed.epoch_seconds(timer, workload_);
    const Cost measured{epoch, timed.round_seconds(timer, round_)};
    logbook().record_cost(schedule, measured);
    return measured;
  }

  double gpu_setup_seconds() {
    if (gpu_) {
      return 0;
    }
    return logbook().gpu_start_seconds() + kGpuExitSeconds +
           (logbook().gpu_is_compiled() ? 0 : likely_gpu_compile_seconds(step_));
  }

  /// Starts the GPU only if that can pay, and has not been timed.
  Schedule choose(const Cost& on_cpu) {
    std::vector<Candidate> candidates{
        {Schedule::Cpu, on_cpu}, {Schedule::Gpu, hoped_gpu_cost(step_, setup_, round_), gpu_setup_seconds()}};
    if (!logbook().cost(Schedule::Gpu) && choose_schedule(workload_, candidates) == Schedule::Cpu) {
      return Schedule::Cpu;
    }
    const Cost on_gpu = cost(Schedule::Gpu);
    gpu_epoch_ = on_gpu.epoch;
    // A split round is the CPU's with transfers added, so it can win only where the CPU's is the quicker.
    if (on_cpu.round < on_gpu.round && (gpu_ || logbook().cost(Schedule::Split))) {
      candidates.push_back({Schedule::Split, cost(Schedule::Split), gpu_setup_seconds()});
    }
    candidates[1] = {Schedule::Gpu, on_gpu, gpu_setup_seconds()};
    return choose_schedule(workload_, candidates);
  }

  /// The candidates for one GPU and more, with their costs predicted unless they are known.
  std::vector<Candidate> gpu_counts(Schedule schedule) {
    const Kernels& one = gpu();
    std::vector<Candidate> candidates{{schedule, cost(schedule)}};
    for (int gpus = 2; gpus <= one.backend.visible_gpus; ++gpus) {
      Candidate more = predict_on_gpus(candidates.front(), gpus, step_, *one.trainer, one.backend, round_);
      const std::optional<Cost> known = logbook().cost(schedule, gpus);
      more.cost = known.value_or(more.cost);
      more.setup_seconds += (gpus - 1) * (logbook().gpu_start_seconds() + kGpuExitSeconds) +
                            (known ? 0 : likely_gpu_compile_seconds(step_));
      candidates.push_back(more);
    }
    return candidates;
  }

  /// Starts more GPUs only if they are expected to pay, and keeps them only if they do.
  void add_gpus(Schedule schedule) {
    const std::vector<Candidate> candidates = gpu_counts(schedule);
    const int gpus = quickest(workload_, candidates).gpus;
    if (gpus == 1) {
      return;
    }
    const Backend backend = shared(gpu().backend, first_gpus(gpus));
    auto trainer = std::make_unique<Trainer>(backend, step_, setup_.job(task_, 0));
    trainer->load();
    Trial timed(task_, setup_, *trainer, *judging(schedule).judge);
    timed.rehearse();
    std::optional<Cost> known = logbook().cost(schedule, gpus);
    if (!known) {
      const Timer timer = frugal_timer(setup_.look_ahead);
      known = {timed.epoch_seconds(timer, workload_), timed.round_seconds(timer, round_)};
      logbook().record_cost(schedule, *known, gpus);
    }
    const std::array started{candidates.front(), Candidate{schedule, *known, 0, gpus}};
    if (quickest(workload_, started).gpus > 1) {
      gpu().backend = backend;
      gpu().trainer = std::move(trainer);
    }
  }

  void try_more_gpus(Schedule schedule) {
    // Under MPI, each rank has one.
    if (gpu().backend.visible_gpus < 2 || Ranks::of_process != nullptr) {
      return;
    }
    try {
      add_gpus(schedule);
    } catch (const Error& error) {
      setup_.warn(std::string("note: planning on one GPU, though more might be faster: ") + error.what());
    }
  }

  Kernels fastest() {
    const Cost on_cpu = cost(Schedule::Cpu);
    try {
      if (const Schedule schedule = choose(on_cpu); schedule != Schedule::Cpu) {
        try_more_gpus(schedule);
        return hand_over(schedule);
      }
    } catch (const Error& error) {
      gpu_.reset();
      setup_.warn(std::string("note: planning on the CPU, though a GPU might be faster: ") + error.what());
    }
    return hand_over(Schedule::Cpu);
  }

  /// The reference device stands in for a missing compiler only: what else stops the CPU would stop it too.
  Kernels without_cpu(const Error& failure) {
    cpu_.reset();
    try {
      Kernels kernels = hand_over(Schedule::Gpu);
      setup_.warn(std::string("note: planning on the GPU, because ") + failure.what());
      return kernels;
    } catch (const Error&) {
      gpu_.reset();
    }
    if (can_compile(open(DeviceKind::Cpu))) {
      throw failure;
    }
    setup_.warn(std::string("warning: planning on the slow reference device, because ") + failure.what());
    return on(DeviceKind::Reference);
  }

  Kernels hand_over(Schedule schedule) {
    if (schedule != Schedule::Cpu) {
      trial(schedule).rehearse();
      tried_ = true;
    }
    Kernels& trains = training(schedule);
    if (tried_) {
      trains.trainer->clear();
    }
    return {trains.backend, std::move(trains.trainer), std::move(judging(schedule).judge)};
  }

  const Task& task_;
  const Setup& setup_;
  const OpenBackend& open_;
  Program step_;
  Workload workload_;
  RoundShape round_;
  std::optional<Logbook> logbook_;
  std::optional<Kernels> cpu_;
  std::optional<Kernels> gpu_;
  double gpu_epoch_ = 0;
  /// Whether a trainer may have run.
  bool tried_ = false;
};

} // namespace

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
}

Kernels place_kernels(const Task& task, const Setup& setup, const OpenBackend& open) {
  Placer placer(task, setup, open);
  const DeviceKind kind = named_device(setup.options.execution);
  if (kind != DeviceKind::Auto) {
    return placer.on(kind);
  }
  if (!spans_ranks()) {
    return placer.automatically();
  }
  // The ranks all take the kind of device that suits the first.
  const DeviceKind suitable = placer.automatically().backend.kind;
  return placer.on(suitable);
}

} // namespace gradplan
