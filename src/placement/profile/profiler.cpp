#include "placement/profile/profiler.hpp"

#include "compiler/programs/episode.hpp"
#include "compiler/programs/simulation.hpp"
#include "engine/host_step.hpp"
#include "placement/gpu_scaling.hpp"
#include "placement/profile/costly_lines.hpp"
#include "placement/profile/device_share.hpp"
#include "placement/profile/gpu_comparison.hpp"
#include "placement/time_estimate.hpp"

#include <gradplan/error.hpp>

#include <array>

namespace gradplan {
namespace {

constexpr std::array kSweptBatches{1, 8, 32, 128, 1024, 4096, 16384};
constexpr std::array kPredictedGpus{2, 4, 8};
/// A device leaves the sweep once an epoch takes this long.
constexpr double kSlowEpochSeconds = 0.1;
constexpr std::array kScheduleNames{"cpu", "gpu", "split"};

/// One device's kernels, and what has been measured of them.
struct DeviceTimes {
  DeviceKind kind;
  std::string label;
  std::unique_ptr<DeviceBench> bench = nullptr;
  std::vector<EpochPhase> phases = {};
  double evaluation = 0;
  double local_move = 0;
};

class Profiler {
public:
  Profiler(const Task& task, const ProfiledSearch& search, const ProfileOptions& options,
           const OpenBackend& open)
      : task_(task), search_(search), options_(options), open_(open), job_(search.job_at(0)) {}

  Profile run() {
    result_.policy = job_.training.network ? PolicyKind::Network : PolicyKind::Plan;
    result_.horizon = job_.training.horizon;
    result_.cpu = time_epoch(cpu_);
    result_.gpu = time_epoch(gpu_);
    result_.plans = any_bench().profile().plans;
    result_.samples = any_bench().profile().samples;
    if (gpu_.bench) {
      compare_gpus();
    }
    if (result_.cpu && result_.gpu && gpu_width() == 1 && overlap(result_.cpu->epoch, result_.gpu->epoch)) {
      result_.warnings.emplace_back("the CPU's and the GPU's epoch times overlap, so neither is the faster");
    }
    result_.lines = costly_lines(task_.model(), any_bench().trainer().code().sweeps);
    if (options_.listings) {
      add_listings();
    }
    if (!options_.quick) {
      time_kernels(cpu_);
      time_kernels(gpu_);
      add_kernels(add_schedules());
      result_.transfers = gpu_.bench ? gpu_.bench->transfers() : std::vector<TransferProfile>();
      time_rounds(cpu_, result_.cpu);
      time_rounds(gpu_, result_.gpu);
    }
    if (!options_.quick && options_.sweep) {
      add_sweep();
    }
    return std::move(result_);
  }

private:
  [[nodiscard]] const DeviceBench& any_bench() const { return cpu_.bench ? *cpu_.bench : *gpu_.bench; }
  /// The GPU's batch, in units of the first device's.
  [[nodiscard]] double gpu_width() const {
    return gpu_.bench ? 1.0 * batch_of(gpu_.bench->profile()) / batch_of(any_bench().profile()) : 1;
  }
  Sampler sampler(DeviceKind kind, double share = 1) {
    return {result_.trace, origin_, kind, share * options_.sample_seconds};
  }

  /// A device that fails is left out, unless it was asked for or no other works.
  std::optional<DeviceProfile> time_epoch(DeviceTimes& side) {
    const Execution& execution = job_.execution;
    if (execution.device != DeviceKind::Auto && execution.device != side.kind) {
      return std::nullopt;
    }
    try {
      side.bench = std::make_unique<DeviceBench>(
          search_.job_on, [&] { return Devices{open_(side.kind, execution)}; }, sampler(side.kind));
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::Resource || execution.device == side.kind) {
        throw;
      }
      if (side.kind == DeviceKind::Gpu && !cpu_.bench) {
        throw Error(Error::Kind::Resource, result_.warnings.back() + "\n" + error.what());
      }
      result_.warnings.push_back("the " + side.label + " was not timed: " + error.what());
      return std::nullopt;
    }
    if (is_unsteady(side.bench->profile().epoch)) {
      result_.warnings.push_back("the " + side.label +
                                 "'s epoch times differ by more than half from p10 to " +
                                 "p90, so comparisons with them mean little; is the machine busy?");
    }
    return side.bench->profile();
  }

  void compare_gpus() {
    gpus_.emplace(gpu_.bench->job(), *gpu_.bench, open_, sampler(DeviceKind::Gpu), result_.warnings);
    result_.gpus = gpus_->gpus();
    const Candidate on_one{Schedule::Gpu, {result_.gpu->epoch.median}};
    for (const int gpus : kPredictedGpus) {
      result_.predictions.push_back(
          {gpus, predict_on_gpus(on_one, gpus, gpu_.bench->trainer(), gpu_.bench->job().round).cost.epoch});
    }
  }

  void time_kernels(DeviceTimes& side) const {
    if (side.bench) {
      DeviceBench& bench = *side.bench;
      side.phases = bench.phases();
      side.evaluation = bench.evaluation_seconds(bench);
      side.local_move = bench.local_move_seconds();
    }
  }

  void time_rounds(const DeviceTimes& side, std::optional<DeviceProfile>& device) {
    if (!device) {
      return;
    }
    try {
      device->round = measure_rounds(search_, *side.bench, sampler(side.kind), options_.sample_seconds);
    } catch (const Error& error) {
      // The kernels can be timed even where no action is legal, and so no search can begin.
      if (error.kind() != Error::Kind::Resource && error.kind() != Error::Kind::Infeasible) {
        throw;
      }
      result_.warnings.push_back("the " + side.label + "'s rounds were not timed: " + error.what());
    }
  }

  std::vector<Candidate> candidates() {
    const auto cost = [&](const DeviceTimes& trains, double evaluation, const DeviceTimes& moves) {
      const double width = 1.0 * batch_of(trains.bench->profile()) / batch_of(moves.bench->profile());
      return Cost{trains.bench->profile().epoch.median,
                  evaluation + width * moves.bench->job().round.move_batches * moves.local_move};
    };
    std::vector<Candidate> result;
    if (cpu_.bench) {
      result.push_back({Schedule::Cpu, cost(cpu_, cpu_.evaluation, cpu_)});
    }
    if (gpu_.bench) {
      const double start = result_.gpu->context_seconds + kGpuExitSeconds;
      result.push_back({Schedule::Gpu, cost(gpu_, gpu_.evaluation, gpu_), start});
      if (cpu_.bench && job_.can_split()) {
        result.push_back(
            {Schedule::Split, cost(gpu_, gpu_.bench->evaluation_seconds(*cpu_.bench), cpu_), start});
      }
    }
    if (result_.gpus.size() > 1) {
      result.push_back(gpus_->together());
    }
    return result;
  }

  Schedule add_schedules() {
    const std::vector<Candidate> all = candidates();
    // An epoch of a wider batch does the work of several.
    std::vector<Candidate> alike = all;
    for (Candidate& candidate : alike) {
      candidate.cost = candidate.cost.times(candidate.schedule == Schedule::Cpu ? 1 : 1 / gpu_width());
    }
    const std::vector<double> seconds = expected_seconds(job_.workload, alike);
    const Candidate& chosen = quickest(job_.workload, alike);
    for (std::size_t i = 0; i < all.size(); ++i) {
      const auto& [schedule, cost, setup, gpus] = all[i];
      result_.schedules.push_back({gpus > 1 ? "gpus" : kScheduleNames[static_cast<int>(schedule)], setup,
                                   cost.epoch, cost.round, seconds[i], &alike[i] == &chosen});
    }
    return chosen.schedule;
  }

  /// The GPU's time is for `width` times the CPU's work.
  void add_kernel(const char* name, const char* per, double on_cpu, double on_gpu, double width,
                  bool placed_on_gpu) {
    const double alike = on_gpu / width;
    const auto [here, there] = placed_on_gpu ? std::pair(alike, on_cpu) : std::pair(on_cpu, alike);
    result_.kernels.push_back({name, per, cpu_.bench ? std::optional(on_cpu) : std::nullopt,
                               gpu_.bench ? std::optional(on_gpu) : std::nullopt,
                               placed_on_gpu ? DeviceKind::Gpu : DeviceKind::Cpu,
                               cpu_.bench && gpu_.bench ? placement_reason(result_.schedules, here, there)
                                                        : "the only device timed"});
  }

  void add_kernels(Schedule schedule) {
    const bool trains_on_gpu = schedule != Schedule::Cpu;
    const std::vector<EpochPhase>& phases = cpu_.bench ? cpu_.phases : gpu_.phases;
    for (std::size_t i = 0; i < phases.size(); ++i) {
      add_kernel(phases[i].name, "epoch", phases[i].seconds, gpu_.bench ? gpu_.phases[i].seconds : 0,
                 gpu_width(), trains_on_gpu);
    }
    if (job_.round.evaluates()) {
      add_kernel("judge", "round", cpu_.evaluation, gpu_.evaluation, gpu_width(), schedule == Schedule::Gpu);
    }
    if (job_.round.move_batches > 0) {
      const double width =
          gpu_.bench ? 1.0 * gpu_.bench->job().round.move_plans / any_bench().job().round.move_plans : 1;
      add_kernel("local move", "move", cpu_.local_move, gpu_.local_move, width, schedule == Schedule::Gpu);
    }
    result_.kernels.push_back({"environment", "step", environment_seconds(),
                               gpu_.bench ? gpu_.bench->single_step_seconds() : std::nullopt, DeviceKind::Cpu,
                               "executed steps always run on the host, in f64"});
  }

  double environment_seconds() {
    const Dynamics& dynamics = task_.dynamics();
    HostStep exact(simulation_program(task_.model(), dynamics));
    Random random(job_.execution.seed);
    const std::vector<double> state = encode_start(dynamics, task_.model().initial_state);
    const std::vector<double> action = dynamics.action_encoding.encoded(task_.model().default_action);
    return sampler(DeviceKind::Cpu, 0.25).median("environment", [&] {
      exact.draw_noise(random);
      exact.run(state, action);
    });
  }

  /// Frees the job's own kernels first, to make room for the larger batches.
  void sweep(DeviceTimes& side, std::optional<Timing> SweepPoint::* column) {
    if (!side.bench) {
      return;
    }
    const auto open = [devices = side.bench->trainer().devices()] { return devices; };
    side.bench.reset();
    for (SweepPoint& point : result_.sweep) {
      try {
        const ProfiledJob job = search_.job_at(point.batch);
        point.*column = DeviceBench(job, open, sampler(side.kind, 0.25)).profile().epoch;
      } catch (const Error& error) {
        result_.warnings.push_back("the " + side.label + "'s sweep ends before batch " +
                                   std::to_string(point.batch) + ": " + error.what());
        return;
      }
      if ((point.*column)->median > kSlowEpochSeconds) {
        return;
      }
    }
  }

  void add_sweep() {
    for (const int batch : kSweptBatches) {
      result_.sweep.push_back({batch, {}, {}});
    }
    sweep(cpu_, &SweepPoint::cpu);
    sweep(gpu_, &SweepPoint::gpu);
    std::erase_if(result_.sweep, [](const SweepPoint& point) { return !point.cpu && !point.gpu; });
    result_.gpu_wins_from = gpu_wins_from(result_.sweep);
    for (const SweepPoint& point : result_.sweep) {
      if (point.cpu && point.gpu && overlap(*point.cpu, *point.gpu)) {
        result_.warnings.push_back("at batch " + std::to_string(point.batch) +
                                   " the CPU's and the GPU's times overlap, so neither is the faster");
      }
    }
  }

  void add_listings() {
    const Sweeps& sweeps = any_bench().trainer().code().sweeps;
    result_.listings = {{"forward step", to_string(sweeps.forward)},
                        {"backward step", to_string(sweeps.backward)},
                        {"judging step", to_string(task_.exact_step())}};
    if (!sweeps.prologue.outputs.empty()) {
      result_.listings.push_back({"prologue", to_string(sweeps.prologue)});
    }
    for (DeviceTimes* side : {&cpu_, &gpu_}) {
      if (side->bench) {
        result_.listings.push_back(
            {side->label + " training source", side->bench->trainer().code().plan.source});
        result_.listings.push_back({side->label + " judging source", side->bench->evaluator().plan().source});
      }
    }
  }

  double origin_ = kWallClock.now();
  const Task& task_;
  const ProfiledSearch& search_;
  const ProfileOptions& options_;
  const OpenBackend& open_;
  ProfiledJob job_;
  Profile result_;
  DeviceTimes cpu_{DeviceKind::Cpu, "CPU"};
  DeviceTimes gpu_{DeviceKind::Gpu, "GPU"};
  std::optional<GpuComparison> gpus_;
};

} // namespace

const char* placement_reason(std::span<const ScheduleProfile> schedules, double here, double there) {
  if (here <= there) {
    return "faster here";
  }
  const ScheduleProfile& cpu = schedules[0];
  const ScheduleProfile& gpu = schedules[1];
  const bool start_decides = cpu.chosen && gpu.expected_seconds - gpu.setup_seconds < cpu.expected_seconds;
  return start_decides ? "the job is too short to repay the GPU's start"
                       : "slower here, but the whole schedule is the quickest";
}

std::optional<int> gpu_wins_from(std::span<const SweepPoint> sweep) {
  std::optional<int> from;
  for (const SweepPoint& point : sweep) {
    if (point.cpu && point.gpu) {
      from = point.gpu->median < point.cpu->median ? std::optional(from.value_or(point.batch)) : std::nullopt;
    }
  }
  return from;
}

Profile profile_job(const Task& task, const ProfiledSearch& search, const ProfileOptions& options,
                    const OpenBackend& open) {
  return Profiler(task, search, options, open).run();
}

} // namespace gradplan
