#pragma once

#include "planner/schedule/spread.hpp"
#include "runtime/clock.hpp"
#include "runtime/trace_range.hpp"

#include <gradplan/error.hpp>

#include <array>

namespace gradplan {

/// What is known of a job before any device is open.
struct Prospect {
  Workload workload;
  /// Whether even a slow CPU would finish before a GPU had started.
  bool is_brief = false;
  Cost hoped_on_gpu;
  double gpu_compile_seconds = 0;
  /// Starting the libraries that it needs on a GPU.
  double gpu_library_seconds = 0;
  /// Whether one device can judge what another trains.
  bool may_split = false;
};

/// Whether the CPU has a compiler that works.
bool can_compile(const Backend& cpu);

/// Finds the devices for one job. A device is opened when it is first needed, and never twice. A `Job` has
/// a `prospect()` and a `logbook()`; can `load` its `Loaded` kernels on a back end, and `rehearse` them; and
/// gives `epoch_seconds`, `round_seconds`, `time_members` of a fleet, and `predict` for more GPUs.
template <class Job> class Placer {
public:
  using Loaded = typename Job::Loaded;

  struct Result {
    std::unique_ptr<Loaded> trains;
    /// Null if that judges too.
    std::unique_ptr<Loaded> judges = nullptr;
    /// Whether a trainer may have run.
    bool tried = false;
  };

  Placer(const Job& job, const Setup& setup, const OpenBackend& open)
      : job_(job), setup_(setup), open_(open) {}

  Result place() {
    const DeviceKind kind = named_device(setup_.options.execution);
    if (kind != DeviceKind::Auto) {
      return on(kind);
    }
    if (!spans_ranks()) {
      return automatically();
    }
    // The ranks all take the kind of device that suits the first.
    const DeviceKind suitable = automatically().trains->backend.kind;
    return on(suitable);
  }

private:
  [[nodiscard]] Backend open(DeviceKind kind) const { return open_(kind, setup_.options.execution); }

  /// With every GPU that is named, or every rank.
  Result on(DeviceKind kind) { return {job_.load(shared(open(kind), named_gpus(setup_.options.execution)))}; }

  Backend shared(const Backend& first, std::span<const int> gpus) {
    Backend backend = spread(first, gpus, setup_, open_);
    if (backend.fleet) {
      weigh_fleet(*backend.fleet, logbook(), [&] { return job_.time_members(backend.fleet); });
    }
    return backend;
  }

  Result automatically() {
    prospect_ = job_.prospect();
    try {
      return prospect_.is_brief ? hand_over(Schedule::Cpu) : fastest();
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::Resource) {
        throw;
      }
      return without_cpu(error);
    }
  }

  Logbook& logbook() { return logbook_ ? *logbook_ : logbook_.emplace(job_.logbook()); }
  Loaded& cpu() { return cpu_ ? *cpu_ : *(cpu_ = job_.load(open(DeviceKind::Cpu))); }

  Loaded& gpu() {
    if (!gpu_) {
      const double start = now();
      const Backend backend = open(DeviceKind::Gpu);
      logbook().record_gpu_start(now() - start);
      gpu_ = job_.load(backend);
      logbook().record_gpu_compiled();
    }
    return *gpu_;
  }

  Loaded& training(Schedule schedule) { return schedule == Schedule::Cpu ? cpu() : gpu(); }
  Loaded& judging(Schedule schedule) { return schedule == Schedule::Gpu ? gpu() : cpu(); }

  Cost cost(Schedule schedule) {
    if (const std::optional<Cost> known = logbook().cost(schedule)) {
      return *known;
    }
    const TraceRange range("time a schedule");
    Loaded& trains = training(schedule);
    tried_ = true;
    const double epoch = schedule == Schedule::Split ? gpu_epoch_ : job_.epoch_seconds(trains);
    const Cost measured{epoch, job_.round_seconds(trains, judging(schedule))};
    logbook().record_cost(schedule, measured);
    return measured;
  }

  double gpu_start_seconds() {
    return logbook().gpu_start_seconds() + kGpuExitSeconds + prospect_.gpu_library_seconds;
  }

  double gpu_setup_seconds() {
    return gpu_ ? 0 : gpu_start_seconds() + (logbook().gpu_is_compiled() ? 0 : prospect_.gpu_compile_seconds);
  }

  /// Starts the GPU only if that can pay, and has not been timed.
  Schedule choose(const Cost& on_cpu) {
    std::vector<Candidate> candidates{{Schedule::Cpu, on_cpu},
                                      {Schedule::Gpu, prospect_.hoped_on_gpu, gpu_setup_seconds()}};
    if (!logbook().cost(Schedule::Gpu) && choose_schedule(prospect_.workload, candidates) == Schedule::Cpu) {
      return Schedule::Cpu;
    }
    const Cost on_gpu = cost(Schedule::Gpu);
    gpu_epoch_ = on_gpu.epoch;
    // A split round is the CPU's with transfers added, so it can win only where the CPU's is the quicker.
    if (prospect_.may_split && on_cpu.round < on_gpu.round && (gpu_ || logbook().cost(Schedule::Split))) {
      candidates.push_back({Schedule::Split, cost(Schedule::Split), gpu_setup_seconds()});
    }
    candidates[1] = {Schedule::Gpu, on_gpu, gpu_setup_seconds()};
    return choose_schedule(prospect_.workload, candidates);
  }

  /// The candidates for one GPU and more, with their costs predicted unless they are known.
  std::vector<Candidate> gpu_counts(Schedule schedule) {
    std::vector<Candidate> candidates{{schedule, cost(schedule)}};
    for (int gpus = 2; gpus <= gpu().backend.visible_gpus; ++gpus) {
      Candidate more = job_.predict(gpu(), candidates.front(), gpus);
      const std::optional<Cost> known = logbook().cost(schedule, gpus);
      more.cost = known.value_or(more.cost);
      more.setup_seconds += (gpus - 1) * gpu_start_seconds() + (known ? 0 : prospect_.gpu_compile_seconds);
      candidates.push_back(more);
    }
    return candidates;
  }

  /// Starts more GPUs only if they are expected to pay, and keeps them only if they do.
  void add_gpus(Schedule schedule) {
    const std::vector<Candidate> candidates = gpu_counts(schedule);
    const int gpus = quickest(prospect_.workload, candidates).gpus;
    if (gpus == 1) {
      return;
    }
    std::unique_ptr<Loaded> several = job_.load(shared(gpu().backend, first_gpus(gpus)));
    Loaded& judges = schedule == Schedule::Gpu ? *several : cpu();
    job_.rehearse(*several, judges);
    std::optional<Cost> known = logbook().cost(schedule, gpus);
    if (!known) {
      known = {job_.epoch_seconds(*several), job_.round_seconds(*several, judges)};
      logbook().record_cost(schedule, *known, gpus);
    }
    const std::array started{candidates.front(), Candidate{schedule, *known, 0, gpus}};
    if (quickest(prospect_.workload, started).gpus > 1) {
      gpu_ = std::move(several);
    }
  }

  void try_more_gpus(Schedule schedule) {
    if (gpu().backend.visible_gpus < 2) {
      return;
    }
    try {
      add_gpus(schedule);
    } catch (const Error& error) {
      setup_.warn(std::string("note: planning on one GPU, though more might be faster: ") + error.what());
    }
  }

  Result fastest() {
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
  Result without_cpu(const Error& failure) {
    cpu_.reset();
    try {
      Result result = hand_over(Schedule::Gpu);
      setup_.warn(std::string("note: planning on the GPU, because ") + failure.what());
      return result;
    } catch (const Error&) {
      gpu_.reset();
    }
    if (can_compile(open(DeviceKind::Cpu))) {
      throw failure;
    }
    setup_.warn(std::string("warning: planning on the slow reference device, because ") + failure.what());
    return {job_.load(open(DeviceKind::Reference))};
  }

  Result hand_over(Schedule schedule) {
    Loaded& trains = training(schedule);
    if (schedule == Schedule::Cpu) {
      return {std::move(cpu_), nullptr, tried_};
    }
    job_.rehearse(trains, judging(schedule));
    return {std::move(gpu_), schedule == Schedule::Split ? std::move(cpu_) : nullptr, true};
  }

  const Job& job_;
  const Setup& setup_;
  const OpenBackend& open_;
  Prospect prospect_;
  std::optional<Logbook> logbook_;
  std::unique_ptr<Loaded> cpu_;
  std::unique_ptr<Loaded> gpu_;
  double gpu_epoch_ = 0;
  bool tried_ = false;
};

} // namespace gradplan
