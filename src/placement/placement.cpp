#include "placement/placement.hpp"

#include "core/trace_range.hpp"
#include "engine/shards/sharded_trainer.hpp"
#include "placement/gpu_scaling.hpp"
#include "placement/round_timing.hpp"
#include "placement/sharding.hpp"

#include <gradplan/error.hpp>

#include <array>
#include <cmath>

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

/// Opens a device when it is first needed, and never twice.
class Placer {
public:
  Placer(const PlacementJob& job, const OpenBackend& open, const Clock& clock, WhyNoGpu why_no_gpu)
      : job_(job), open_(open), clock_(clock), why_no_gpu_(why_no_gpu),
        timer_(quick_timer(job.training, clock)) {}

  Kernels place() {
    DeviceKind kind = named_device(job_.execution);
    if (kind == DeviceKind::Auto) {
      Kernels kernels = automatically();
      if (!spans_ranks(job_.execution)) {
        return kernels;
      }
      // The ranks all take the kind of device that suits the first.
      kind = kernels.trainer->backend().kind;
    }
    Kernels kernels = load(shared(open(kind), named_gpus(job_.execution)));
    if (kind == DeviceKind::Gpu && job_.training.network && std::isfinite(job_.workload.seconds)) {
      timing(kernels, Schedule::Gpu).warm_up(); // Starting cuBLAS is no part of the budget.
      kernels.trainer->clear();
    }
    return kernels;
  }

private:
  [[nodiscard]] Backend open(DeviceKind kind) const { return open_(kind, job_.execution); }

  [[nodiscard]] Kernels load(const Devices& devices) const {
    Kernels kernels = Kernels::make(devices, job_.training);
    kernels.load();
    return kernels;
  }

  Devices shared(const Backend& first, std::span<const int> gpus) {
    Devices devices = open_group(first, gpus, job_.execution, open_);
    if (devices.group) {
      set_speeds(*devices.group, cache(),
                 [&] { return time_devices(devices.group, job_.training, job_.start); });
    }
    return devices;
  }

  Kernels automatically() {
    try {
      return is_brief(job_) || gpu_joins_later(job_, why_no_gpu_) ? take(Schedule::Cpu) : fastest();
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::Resource) {
        throw;
      }
      return without_cpu(error);
    }
  }

  TimingCache& cache() { return cache_ ? *cache_ : cache_.emplace(job_); }
  Kernels& cpu() { return cpu_.trainer ? cpu_ : cpu_ = load({open(DeviceKind::Cpu)}); }

  Kernels& gpu() {
    if (!gpu_.trainer) {
      Backend backend;
      cache().record_gpu_start(clock_.seconds_of([&] { backend = open(DeviceKind::Gpu); }));
      gpu_ = load({backend});
      cache().record_gpu_compiled();
    }
    return gpu_;
  }

  Kernels& training(Schedule schedule) { return schedule == Schedule::Cpu ? cpu() : gpu(); }
  RoundTiming timing(Kernels& trains, Schedule schedule) {
    has_trained_ = true;
    return {job_, *trains.trainer, *(schedule == Schedule::Split ? cpu() : trains).evaluator};
  }

  /// From the cache, or else measured. `kernels` gives those that train.
  Cost cost(Schedule schedule, int gpus, const std::function<Kernels&()>& kernels) {
    if (const std::optional<Cost> known = cache().cost(schedule, gpus)) {
      return *known;
    }
    const TraceRange range("time a schedule");
    Kernels& trains = kernels();
    const double epoch = schedule == Schedule::Split && gpus == 1
                             ? gpu_epoch_
                             : epoch_seconds(*trains.trainer, job_.start, timer_, job_.workload.round_epochs);
    const Cost measured{epoch, timing(trains, schedule).round_seconds(timer_)};
    cache().record_cost(schedule, measured, gpus);
    return measured;
  }

  Cost cost(Schedule schedule) {
    return cost(schedule, 1, [&]() -> Kernels& { return training(schedule); });
  }

  double gpu_start_seconds() {
    return cache().gpu_start_seconds() + kGpuExitSeconds + gpu_library_seconds(job_.training);
  }

  double gpu_setup_seconds() {
    return gpu_.trainer ? 0
                        : gpu_start_seconds() + cache().round_kernel_seconds() +
                              (cache().gpu_is_compiled() ? 0 : likely_gpu_compile_seconds(job_.training));
  }

  /// Starts the GPU only if that can pay, and has not been timed.
  Schedule choose(const Cost& on_cpu) {
    std::vector<Candidate> candidates{{Schedule::Cpu, on_cpu},
                                      {Schedule::Gpu, optimistic_gpu_cost(job_), gpu_setup_seconds()}};
    if (!cache().cost(Schedule::Gpu) && quickest(job_.workload, candidates).schedule == Schedule::Cpu) {
      return Schedule::Cpu;
    }
    const Cost on_gpu = cost(Schedule::Gpu);
    gpu_epoch_ = on_gpu.epoch;
    // A split round is the CPU's with transfers added, so it can win only where the CPU's is the quicker.
    if (job_.can_split() && on_cpu.round < on_gpu.round && (gpu_.trainer || cache().cost(Schedule::Split))) {
      candidates.push_back({Schedule::Split, cost(Schedule::Split), gpu_setup_seconds()});
    }
    candidates[1] = {Schedule::Gpu, on_gpu, gpu_setup_seconds()};
    return quickest(job_.workload, candidates).schedule;
  }

  /// Starts more GPUs only if they are expected to pay, and keeps them only if they do.
  void add_gpus(Schedule schedule) {
    const Trainer& first = *gpu().trainer;
    std::vector<Candidate> candidates{{schedule, cost(schedule)}};
    for (int gpus = 2; gpus <= first.backend().visible_gpus; ++gpus) {
      Candidate more = predict_on_gpus(candidates.front(), gpus, first, job_.round);
      const std::optional<Cost> known = cache().cost(schedule, gpus);
      more.cost = known.value_or(more.cost);
      more.setup_seconds +=
          (gpus - 1) * gpu_start_seconds() + (known ? 0 : likely_gpu_compile_seconds(job_.training));
      candidates.push_back(more);
    }
    const int gpus = quickest(job_.workload, candidates).gpus;
    if (gpus == 1) {
      return;
    }
    Kernels several = load(shared(first.backend(), first_gpus(gpus)));
    timing(several, schedule).warm_up();
    const Cost measured = cost(schedule, gpus, [&]() -> Kernels& { return several; });
    const std::array started{candidates.front(), Candidate{schedule, measured, 0, gpus}};
    if (quickest(job_.workload, started).gpus > 1) {
      gpu_ = std::move(several);
    }
  }

  void try_more_gpus(Schedule schedule) {
    if (gpu().trainer->backend().visible_gpus < 2) {
      return;
    }
    try {
      add_gpus(schedule);
    } catch (const Error& error) {
      warn(job_.execution,
           std::string("note: planning on one GPU, though more might be faster: ") + error.what());
    }
  }

  /// It is timed only if that takes little time, and could change the choice.
  Cost cpu_cost() {
    const Cost likely = likely_cpu_cost(job_);
    const bool is_timed = cache().cost(Schedule::Cpu) || (is_quick_to_time(job_, likely) &&
                                                          (why_no_gpu_ == nullptr || why_no_gpu_().empty()));
    return is_timed ? cost(Schedule::Cpu) : likely;
  }

  Kernels fastest() {
    const Cost on_cpu = cpu_cost();
    try {
      if (const Schedule schedule = choose(on_cpu); schedule != Schedule::Cpu) {
        try_more_gpus(schedule);
        return take(schedule);
      }
    } catch (const Error& error) {
      gpu_ = {};
      Kernels kernels = take(Schedule::Cpu);
      note_staying_on_cpu(job_.execution, error.what());
      return kernels;
    }
    return take(Schedule::Cpu);
  }

  /// The reference device stands in for a missing compiler only: what else stops the CPU would stop it too.
  Kernels without_cpu(const Error& failure) {
    cpu_ = {};
    try {
      Kernels kernels = take(Schedule::Gpu);
      warn(job_.execution, std::string("note: planning on the GPU, because ") + failure.what());
      return kernels;
    } catch (const Error&) {
      gpu_ = {};
    }
    if (can_compile(open(DeviceKind::Cpu))) {
      throw failure;
    }
    warn(job_.execution,
         std::string("warning: planning on the slow reference device, because ") + failure.what());
    return load({open(DeviceKind::Reference)});
  }

  Kernels take(Schedule schedule) {
    Kernels& trains = training(schedule);
    if (schedule != Schedule::Cpu) {
      timing(trains, schedule).warm_up();
    }
    if (has_trained_) {
      trains.trainer->clear();
    }
    return {std::move(trains.trainer), std::move((schedule == Schedule::Split ? cpu_ : trains).evaluator)};
  }

  const PlacementJob& job_;
  const OpenBackend& open_;
  const Clock& clock_;
  WhyNoGpu why_no_gpu_;
  Timer timer_;
  std::optional<TimingCache> cache_;
  Kernels cpu_;
  Kernels gpu_;
  double gpu_epoch_ = 0;
  bool has_trained_ = false;
};

} // namespace

bool gpu_joins_later(const PlacementJob& job, WhyNoGpu why_no_gpu) {
  // A process that has a context ends later, by at most this share of its budget.
  constexpr double kMostExitShare = 0.05;
  if (!job.can_move || named_device(job.execution) != DeviceKind::Auto ||
      kMostExitShare * job.workload.seconds < kGpuExitSeconds || why_no_gpu == nullptr ||
      !why_no_gpu().empty()) {
    return false;
  }
  // A CPU that runs fewer epochs than this would have nothing to hand over.
  constexpr double kLeastCpuEpochs = 100;
  if (kLeastCpuEpochs * likely_cpu_cost(job).epoch > job.workload.seconds) {
    return false;
  }
  const TimingCache cache(job);
  const double compiling =
      cache.gpu_has_joined() ? 0 : likely_gpu_compile_seconds(job.training) + cache.round_kernel_seconds();
  return 2 * (cache.gpu_start_seconds() + gpu_library_seconds(job.training) + compiling) <=
         job.workload.seconds;
}

void note_staying_on_cpu(const Execution& execution, const std::string& failure) {
  warn(execution, "note: planning on the CPU, though a GPU might be faster: " + failure);
}

Kernels place(const PlacementJob& job, const OpenBackend& open, const Clock& clock, WhyNoGpu why_no_gpu) {
  return Placer(job, open, clock, why_no_gpu).place();
}

} // namespace gradplan
