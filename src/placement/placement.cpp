#include "placement/placement.hpp"

#include "core/trace_range.hpp"
#include "engine/shards/sharded_trainer.hpp"
#include "placement/gpu_scaling.hpp"
#include "placement/joining.hpp"
#include "placement/round_timing.hpp"
#include "placement/sharding.hpp"
#include "placement/timing_cache.hpp"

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

/// As lucky as a CPU that has not been timed may turn out to be.
Candidate at_best(Candidate typical) {
  typical.cost = typical.cost.times(0.5);
  return typical;
}

/// Opens a device when it is first needed, and never twice.
class Placer {
public:
  Placer(const PlacementJob& job, const OpenBackend& open, const Clock& clock, WhyNoGpu why_no_gpu,
         const GpuHooks& hooks)
      : job_(job), open_(open), clock_(clock), why_no_gpu_(why_no_gpu), hooks_(hooks),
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
    if (const Devices& devices = kernels.trainer->devices(); kind == DeviceKind::Gpu && !devices.group &&
                                                             !devices.backend.device->is_packed() &&
                                                             !devices.backend.device->is_bundled()) {
      cache().record_gpu_compiled();
    }
    return kernels;
  }

private:
  [[nodiscard]] Backend open(DeviceKind kind) const { return open_(kind, job_.execution); }

  [[nodiscard]] bool has_no_gpu() const { return why_no_gpu_ != nullptr && !why_no_gpu_().empty(); }
  [[nodiscard]] const PlacementJob& job_on(DeviceKind kind) const {
    return kind == DeviceKind::Gpu && wide_job_ ? *wide_job_ : job_;
  }

  [[nodiscard]] Kernels load(const Devices& devices) const {
    Kernels kernels = Kernels::make(devices, job_on(devices.backend.kind).training);
    kernels.load();
    return kernels;
  }

  Devices shared(const Backend& first, std::span<const int> gpus) {
    Devices devices = open_group(first, gpus, job_.execution, open_);
    if (devices.group) {
      set_speeds(*devices.group, cache(),
                 [&] { return time_devices(devices.group, job_on(first.kind).training, job_.start); });
    }
    return devices;
  }

  /// Nothing if no GPU starts in the background.
  std::optional<double> start_delay() {
    if (!gpu_may_join(job_)) {
      return late_start_delay(job_);
    }
    // A given batch gains only speed from a GPU, and so must spend most of its time there.
    const bool is_too_late = job_.mobility.moves == Mobility::Moves::WithinBudget &&
                             !job_.mobility.widens() &&
                             2 * gpu_setup_seconds(job_, cache()) > job_.workload.seconds;
    return is_too_late || has_no_gpu() ? std::nullopt : std::optional(0.0);
  }

  Kernels automatically() {
    try {
      if (const std::optional<double> delay = hooks_.start ? start_delay() : std::nullopt) {
        hooks_.start({job_.mobility, typical_cpu_cost(job_).epoch, *delay});
        return take(Schedule::Cpu);
      }
      return is_brief(job_) ? take(Schedule::Cpu) : fastest();
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::Resource) {
        throw;
      }
      return without_cpu(error);
    }
  }

  TimingCache& cache() { return cache_ ? *cache_ : cache_.emplace(job_); }
  Kernels& cpu_source() {
    return cpu_.trainer ? cpu_ : cpu_ = Kernels::make({open(DeviceKind::Cpu)}, job_.training);
  }

  Kernels& cpu() {
    if (!cpu_is_loaded_) {
      cpu_source().load();
      cpu_is_loaded_ = true;
    }
    return cpu_;
  }

  double cpu_compile_seconds() {
    const Trainer& trainer = *cpu_source().trainer;
    return trainer.backend().device->is_cached(trainer.code().plan.source) ? 0 : kUsualCpuCompileSeconds;
  }

  Kernels& gpu() {
    if (!gpu_.trainer) {
      Backend backend;
      cache().record_gpu_start(clock_.seconds_of([&] { backend = open(DeviceKind::Gpu); }));
      if (hooks_.widen) {
        wide_job_ = hooks_.widen(backend);
      }
      gpu_ = load({backend});
      cache().record_gpu_compiled();
    }
    return gpu_;
  }

  Kernels& training(Schedule schedule) { return schedule == Schedule::Cpu ? cpu() : gpu(); }
  RoundTiming timing(Kernels& trains, Schedule schedule) {
    has_trained_ = true;
    return {job_on(trains.trainer->backend().kind), *trains.trainer,
            *(schedule == Schedule::Split ? cpu() : trains).evaluator};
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

  Candidate on_gpu(const Cost& cost, Schedule schedule = Schedule::Gpu) {
    return {schedule, cost, gpu_.trainer ? 0 : gpu_setup_seconds(job_, cache())};
  }

  bool gpu_beats(const Candidate& on_cpu, const Cost& cost) {
    return quickest(job_.workload, std::array{on_cpu, on_gpu(cost)}).schedule == Schedule::Gpu;
  }

  /// Starts the GPU only if that can pay, and has not been timed.
  Schedule choose(Candidate on_cpu) {
    // A wider batch's timing says nothing of how soon the CPU's epochs would be done.
    if ((hooks_.widen || !cache().cost(Schedule::Gpu)) && !gpu_beats(on_cpu, optimistic_gpu_cost(job_))) {
      return Schedule::Cpu;
    }
    const Cost measured = cost(Schedule::Gpu);
    if (hooks_.widen) {
      return fits_enough_epochs(job_.mobility, on_cpu.cost.epoch, measured.epoch) ? Schedule::Gpu
                                                                                  : Schedule::Cpu;
    }
    if (on_cpu.setup_seconds > 0 && !gpu_beats(at_best(on_cpu), measured)) {
      on_cpu = {Schedule::Cpu, cost(Schedule::Cpu)};
    }
    gpu_epoch_ = measured.epoch;
    std::vector<Candidate> candidates{on_cpu, on_gpu(measured)};
    // A split round is the CPU's with transfers added, so it can win only where the CPU's is the quicker.
    const bool can_time_split = gpu_.trainer && (cpu_is_loaded_ || cache().cost(Schedule::Cpu));
    if (job_.can_split() && on_cpu.cost.round < measured.round &&
        (can_time_split || cache().cost(Schedule::Split))) {
      candidates.push_back(on_gpu(cost(Schedule::Split), Schedule::Split));
    }
    return quickest(job_.workload, candidates).schedule;
  }

  /// Starts more GPUs only if they are expected to pay, and keeps them only if they do.
  void add_gpus(Schedule schedule) {
    const Trainer& first = *gpu().trainer;
    std::vector<Candidate> candidates{{schedule, cost(schedule)}};
    for (int gpus = 2; gpus <= first.backend().visible_gpus; ++gpus) {
      Candidate more = predict_on_gpus(candidates.front(), gpus, first, job_on(DeviceKind::Gpu).round);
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

  /// It is timed only if that takes little time, and could change the choice. If it would first have to
  /// compile, and the GPU is likely to win, the GPU goes first.
  Candidate cpu_candidate() {
    if (const std::optional<Cost> known = cache().cost(Schedule::Cpu)) {
      return {Schedule::Cpu, *known};
    }
    const Candidate likely{Schedule::Cpu, likely_cpu_cost(job_)};
    Candidate typical{Schedule::Cpu, typical_cpu_cost(job_)};
    const std::optional<Cost> known_gpu = hooks_.widen ? std::nullopt : cache().cost(Schedule::Gpu);
    if (!is_quick_to_time(job_, likely.cost) ||
        !gpu_beats(likely, known_gpu.value_or(optimistic_gpu_cost(job_))) ||
        (known_gpu && gpu_beats(at_best(typical), *known_gpu))) {
      return likely;
    }
    typical.setup_seconds = cpu_compile_seconds();
    // Asking for a GPU loads its driver, which a short job would notice.
    if (gpu_beats(typical, known_gpu.value_or(typical_gpu_cost(job_)))) {
      if (has_no_gpu()) {
        return likely;
      }
      if (typical.setup_seconds > 0) {
        return typical;
      }
    }
    return {Schedule::Cpu, cost(Schedule::Cpu)};
  }

  Kernels fastest() {
    const Candidate on_cpu = cpu_candidate();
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
    cpu_is_loaded_ = false;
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
  const GpuHooks& hooks_;
  Timer timer_;
  std::optional<TimingCache> cache_;
  std::optional<PlacementJob> wide_job_;
  Kernels cpu_;
  bool cpu_is_loaded_ = false;
  Kernels gpu_;
  double gpu_epoch_ = 0;
  bool has_trained_ = false;
};

} // namespace

void note_staying_on_cpu(const Execution& execution, const std::string& failure) {
  warn(execution, "note: planning on the CPU, though a GPU might be faster: " + failure);
}

Kernels place(const PlacementJob& job, const OpenBackend& open, const Clock& clock, WhyNoGpu why_no_gpu,
              const GpuHooks& hooks) {
  return Placer(job, open, clock, why_no_gpu, hooks).place();
}

} // namespace gradplan
