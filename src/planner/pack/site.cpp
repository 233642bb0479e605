#include "planner/pack/site.hpp"

#include "planner/schedule/trial.hpp"
#include "planner/setup.hpp"
#include "runtime/system/resources.hpp"

#include <gradplan/error.hpp>

#include <algorithm>
#include <array>
#include <cmath>

namespace gradplan {
namespace {

/// Each is a thread. This many small planners fill a large GPU several times over.
constexpr std::size_t kSeatsOfAGpu = 1024;
constexpr std::size_t kMostSeats = 4096;

int cores_of(const Execution& execution) {
  return execution.threads > 0 ? execution.threads : usable_cores();
}

Site on_cpu(DeviceKind kind, const PackJob& job, const Execution& execution, const OpenBackend& open) {
  const int cores = cores_of(execution);
  const int most = job.workers > 0 ? std::min(job.workers, cores) : cores;
  const int seats = static_cast<int>(std::min<std::size_t>(job.members, most));
  Backend backend = open(kind, execution);
  backend.device = open_cpu(kind == DeviceKind::Cpu ? cores / seats : 1, seats);
  backend.device->keep_kernels();
  return {{backend}, cores, static_cast<std::size_t>(seats)};
}

void add_gpu(Site& site, int gpu, std::size_t members, const Execution& execution, const OpenBackend& open) {
  site.backends.push_back(open(DeviceKind::Gpu, on_gpu(execution, gpu)));
  site.backends.back().device->keep_kernels();
  site.cores = cores_of(execution);
  site.seats = std::min({members, kSeatsOfAGpu * site.backends.size(), kMostSeats});
}

/// Seconds for the whole pack.
struct Forecast {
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

/// Times one member on its share of the CPU, and scales that.
Forecast forecast(const PackJob& job, const Model& sample, const PlanOptions& options, const Site& cpu) {
  // Packed launches of small batches on an H100, against one core; and the host's work for a member's launch.
  constexpr double kCoresOfAGpu = 40;
  constexpr double kErrandSeconds = 6e-5;
  constexpr double kHopeToFact = 3;
  const Task task(checked_model(sample), !options.ignore_invariants);
  const Setup setup(task, options);
  const Program step = task.training(setup.training).program;
  const Workload workload = expected_workload(task, setup);
  const RoundShape round = expected_round(task, setup, workload);
  Kernels kernels = prepare_kernels(task, setup, step, cpu.backends.front());
  load_kernels(kernels);
  Trial trial(task, setup, *kernels.trainer, *kernels.judge);
  const Timer timer = frugal_timer(setup.look_ahead);
  const std::array candidates{
      Candidate{Schedule::Cpu, {trial.epoch_seconds(timer, workload), trial.round_seconds(timer, round)}},
      Candidate{Schedule::Gpu, hoped_gpu_cost(step, setup, round)},
      Candidate{Schedule::Gpu, {0, (3 + round.local_moves) * kErrandSeconds / workload.horizon_share}}};
  const std::vector<double> each = expected_seconds(workload, candidates);

  const auto members = static_cast<double>(job.members);
  const double episodes = setup.is_online() ? job.episodes : 1;
  const int threads = cpu.backends.front().device->info().processors;
  return {episodes * each[0] * std::ceil(members / static_cast<double>(cpu.seats)),
          likely_gpu_compile_seconds(step) + kGpuExitSeconds, episodes * each[2] * members / cpu.cores,
          episodes * each[1] * kHopeToFact * std::ceil(members / kSeatsOfAGpu),
          episodes * each[0] * threads * members / kCoresOfAGpu};
}

Site automatically(const PackJob& job, const PlanOptions& options, const OpenBackend& open) {
  const Execution& execution = options.execution;
  Site cpu = on_cpu(DeviceKind::Cpu, job, execution, open);
  Forecast expected;
  try {
    const std::optional<Model> sample = job.sample();
    if (!sample) {
      return cpu;
    }
    expected = forecast(job, *sample, options, cpu);
  } catch (const Error& error) {
    // What is wrong with the sample is for its own member to report.
    if (error.kind() != Error::Kind::Resource || !why_no_gpu().empty()) {
      return cpu;
    }
  }
  Site gpus;
  try {
    for (double best = expected.cpu; expected.on_gpus(gpus.backends.size() + 1) < best;) {
      add_gpu(gpus, static_cast<int>(gpus.backends.size()), job.members, execution, open);
      best = std::ssize(gpus.backends) < gpus.backends.front().visible_gpus
                 ? expected.on_gpus(gpus.backends.size())
                 : 0;
    }
  } catch (const Error& error) {
    if (gpus.backends.empty() && execution.on_warning) {
      execution.on_warning(std::string("note: planning on the CPU, though a GPU might be faster: ") +
                           error.what());
    }
  }
  return gpus.backends.empty() ? cpu : gpus;
}

} // namespace

Site choose_site(const PackJob& job, const PlanOptions& options, const OpenBackend& open) {
  const Execution& execution = options.execution;
  const DeviceKind kind = named_device(execution);
  if (kind == DeviceKind::Auto && trains_network(options)) {
    // Only a network's own placement knows what it costs.
    return why_no_gpu().empty() ? Site() : on_cpu(DeviceKind::Cpu, job, execution, open);
  }
  if (kind != DeviceKind::Gpu) {
    return kind == DeviceKind::Auto ? automatically(job, options, open) : on_cpu(kind, job, execution, open);
  }
  const std::vector<int> named = named_gpus(execution);
  Site site;
  for (const int gpu : named.empty() ? std::vector{0} : named) {
    add_gpu(site, gpu, job.members, execution, open);
  }
  // A network has kernels of its own, whose launches are not packed.
  site.seats = trains_network(options) ? site.backends.size() : site.seats;
  return site;
}

double likely_bytes(const Model& model, const PlanOptions& options) {
  constexpr double kAnyPlanner = 5e5;
  constexpr double kBytesOfAFluent = 2000;
  // Parameters and two moments on a device and on the host; and a tape of two values for each state.
  constexpr double kBytesOfAParameter = 32;
  constexpr double kBytesOfAState = 8;
  constexpr double kUsualPlans = 32;
  constexpr double kMostTaped = 256;
  const auto states = static_cast<double>(model.size(Vector::State));
  const auto actions = static_cast<double>(model.size(Vector::Action));
  const double steps = options.horizon > 0 ? options.horizon : model.horizon().value_or(options.look_ahead);
  const double rollouts =
      std::max<double>({1.0 * options.batch, 1.0 * options.plans * options.samples, kUsualPlans});
  const double plans = options.plans > 0 ? options.plans : rollouts;
  return kAnyPlanner + kBytesOfAFluent * (states + actions) +
         steps * (kBytesOfAParameter * actions * plans +
                  kBytesOfAState * states * std::min(rollouts, kMostTaped));
}

} // namespace gradplan
