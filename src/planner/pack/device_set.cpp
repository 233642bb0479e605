#include "planner/pack/device_set.hpp"

#include "core/resources.hpp"
#include "placement/round_timing.hpp"
#include "placement/time_estimate.hpp"
#include "planner/population/training_jobs.hpp"

#include <gradplan/error.hpp>

#include <algorithm>
#include <array>
#include <cmath>

namespace gradplan {
namespace {

/// Each is a thread. This many small planners fill a large GPU several times over.
constexpr std::size_t kSlotsPerGpu = 1024;
constexpr std::size_t kMostSlots = 4096;

int cores_of(const Execution& execution) {
  return execution.threads > 0 ? execution.threads : usable_cores();
}

DeviceSet on_cpu(DeviceKind kind, const PackJob& job, const Execution& execution, const OpenBackend& open) {
  const int cores = cores_of(execution);
  const int most = job.workers > 0 ? std::min(job.workers, cores) : cores;
  const int slots = static_cast<int>(std::min<std::size_t>(job.members, most));
  Backend backend = open(kind, execution);
  backend.device = open_cpu(kind == DeviceKind::Cpu ? cores / slots : 1, slots);
  backend.device->keep_kernels();
  return {{backend}, cores, static_cast<std::size_t>(slots)};
}

void add_gpu(DeviceSet& devices, int gpu, std::size_t members, const Execution& execution,
             const OpenBackend& open) {
  devices.backends.push_back(open(DeviceKind::Gpu, on_gpu(execution, gpu)));
  devices.backends.back().device->keep_kernels();
  devices.cores = cores_of(execution);
  devices.slots = std::min({members, kSlotsPerGpu * devices.backends.size(), kMostSlots});
}

/// Seconds for the whole pack.
struct PackEstimate {
  double cpu = kInfinity;
  /// On GPUs: starting and compiling, the host's work between launches, one member after another as far as
  /// they do not fit together, and the kernels of all on one full card.
  double setup = 0;
  double host = 0;
  double latency = 0;
  double kernels = 0;

  [[nodiscard]] double on_gpus(std::size_t gpus) const {
    const auto count = static_cast<double>(gpus);
    return setup + count * kUsualGpuStartSeconds + std::max({host, latency, kernels / count});
  }
};

Cost time_on_cpu(const PlacementJob& job, const Backend& cpu) {
  const Kernels kernels = Kernels::make({cpu}, job.training);
  kernels.load();
  const Timer timer = quick_timer(job.training, kWallClock);
  return {epoch_seconds(*kernels.trainer, job.start, timer, job.workload.round_epochs),
          RoundTiming(job, *kernels.trainer, *kernels.evaluator).round_seconds(timer)};
}

/// Scales what one member takes on its share of the CPU.
PackEstimate estimate_pack(const PackJob& job, const Model& sample, const PlanOptions& options,
                           const DeviceSet& cpu) {
  // Packed launches of small batches on an H100, against one core; and the host's work for a member's launch.
  constexpr double kCoresOfAGpu = 40;
  constexpr double kRequestSeconds = 6e-5;
  constexpr double kOptimism = 3;
  const Task task(checked_model(sample), !options.ignore_invariants);
  const Setup setup(task, options);
  const int threads = cpu.backends.front().device->info().processors;
  PlacementJob one = placement_job(task, setup, plan_job(task, setup));
  one.execution.threads = threads;
  const Cost likely = likely_cpu_cost(one);
  const bool is_timed = is_quick_to_time(one, likely) && why_no_gpu().empty();
  const std::array candidates{
      Candidate{Schedule::Cpu, is_timed ? time_on_cpu(one, cpu.backends.front()) : likely},
      Candidate{Schedule::Gpu, optimistic_gpu_cost(one)},
      Candidate{Schedule::Gpu,
                {0, (3 + one.round.move_batches) * kRequestSeconds / one.workload.horizon_share}}};
  const std::vector<double> each = expected_seconds(one.workload, candidates);

  const auto members = static_cast<double>(job.members);
  const double episodes = setup.is_online() ? job.episodes : 1;
  return {episodes * each[0] * std::ceil(members / static_cast<double>(cpu.slots)),
          likely_gpu_compile_seconds(one.training) + kGpuExitSeconds,
          episodes * each[2] * members / cpu.cores,
          episodes * each[1] * kOptimism * std::ceil(members / kSlotsPerGpu),
          episodes * each[0] * threads * members / kCoresOfAGpu};
}

DeviceSet automatically(const PackJob& job, const PlanOptions& options, const OpenBackend& open) {
  const Execution& execution = options.execution;
  DeviceSet cpu = on_cpu(DeviceKind::Cpu, job, execution, open);
  PackEstimate expected;
  try {
    const std::optional<Model> sample = job.sample();
    if (!sample) {
      return cpu;
    }
    expected = estimate_pack(job, *sample, options, cpu);
  } catch (const Error& error) {
    // What is wrong with the sample is for its own member to report.
    if (error.kind() != Error::Kind::Resource || !why_no_gpu().empty()) {
      return cpu;
    }
  }
  DeviceSet gpus;
  try {
    for (double best = expected.cpu; expected.on_gpus(gpus.backends.size() + 1) < best;) {
      add_gpu(gpus, static_cast<int>(gpus.backends.size()), job.members, execution, open);
      best = std::ssize(gpus.backends) < gpus.backends.front().visible_gpus
                 ? expected.on_gpus(gpus.backends.size())
                 : 0;
    }
  } catch (const Error& error) {
    if (gpus.backends.empty()) {
      warn(execution,
           std::string("note: planning on the CPU, though a GPU might be faster: ") + error.what());
    }
  }
  return gpus.backends.empty() ? cpu : gpus;
}

} // namespace

DeviceSet choose_devices(const PackJob& job, const PlanOptions& options, const OpenBackend& open) {
  const Execution& execution = options.execution;
  const DeviceKind kind = named_device(execution);
  if (kind == DeviceKind::Auto && trained_kind(options) == PolicyKind::Value) {
    return on_cpu(DeviceKind::Cpu, job, execution, open);
  }
  if (kind == DeviceKind::Auto && trains_network(options)) {
    // Only a network's own placement knows what it costs.
    return why_no_gpu().empty() ? DeviceSet() : on_cpu(DeviceKind::Cpu, job, execution, open);
  }
  if (kind != DeviceKind::Gpu) {
    return kind == DeviceKind::Auto ? automatically(job, options, open) : on_cpu(kind, job, execution, open);
  }
  const std::vector<int> named = named_gpus(execution);
  DeviceSet devices;
  for (const int gpu : named.empty() ? std::vector{0} : named) {
    add_gpu(devices, gpu, job.members, execution, open);
  }
  // A network has kernels of its own, whose launches are not packed.
  devices.slots = trains_network(options) ? devices.backends.size() : devices.slots;
  return devices;
}

double likely_bytes(const Model& model, const PlanOptions& options) {
  constexpr double kAnyPlanner = 5e5;
  constexpr double kBytesOfAFluent = 2000;
  // Parameters and two moments on a device and on the host; and a tape of two values for each state.
  constexpr double kBytesOfAParameter = 32;
  constexpr double kBytesOfAState = 8;
  constexpr double kMostTaped = 256;
  const auto states = static_cast<double>(model.size(Vector::State));
  const auto actions = static_cast<double>(model.size(Vector::Action));
  const double steps = options.horizon > 0 ? options.horizon : model.horizon().value_or(options.look_ahead);
  const double rollouts =
      std::max<double>({1.0 * options.batch, 1.0 * options.plans * options.samples, 1.0 * kBatch.plans});
  const double plans = options.plans > 0 ? options.plans : rollouts;
  return kAnyPlanner + kBytesOfAFluent * (states + actions) +
         steps * (kBytesOfAParameter * actions * plans +
                  kBytesOfAState * states * std::min(rollouts, kMostTaped));
}

} // namespace gradplan
