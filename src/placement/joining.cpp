#include "placement/joining.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace gradplan {
namespace {

/// An epoch's share of the launches and transfers of a short round on a GPU.
constexpr double kGpuRoundShare = 1.5e-5;

bool moves_between_decisions(const Mobility& mobility) {
  return mobility.moves == Mobility::Moves::BetweenDecisions;
}

/// With fewer epochs than these, the CPU would have nothing to hand over to a GPU.
bool cpu_can_begin(const PlacementJob& job) {
  constexpr double kLeastEpochs = 100;
  return kLeastEpochs * likely_cpu_cost(job).epoch <= job.workload.seconds;
}

/// On the CPU alone.
double job_seconds(const PlacementJob& job) {
  if (job.mobility.is_endless) {
    return std::numeric_limits<double>::infinity();
  }
  return expected_seconds(job.workload, std::array{Candidate{Schedule::Cpu, typical_cpu_cost(job)}}).front();
}

} // namespace

bool gpu_may_join(const PlacementJob& job) {
  // With fewer epochs than these, the CPU would make poor decisions.
  constexpr double kLeastDecisionEpochs = 10;
  // A longer job loses little by waiting, and may then be given several GPUs.
  constexpr double kMostStartsWithGivenBatch = 20;
  if (job.mobility.moves == Mobility::Moves::Never) {
    return false;
  }
  // Neither the cache nor earlier starts count. A start that comes too late still caches the kernels that it
  // has finished, whereas a GPU that is never started would never turn out to be quick.
  const double starts =
      job_seconds(job) / (kUsualGpuStartSeconds + kGpuExitSeconds + gpu_library_seconds(job.training));
  if (starts < 2) {
    return false;
  }
  const double on_cpu = typical_cpu_cost(job).epoch;
  if (!moves_between_decisions(job.mobility)) {
    return cpu_can_begin(job) && (job.mobility.widens() || (starts <= kMostStartsWithGivenBatch &&
                                                            optimistic_gpu_cost(job).epoch < on_cpu));
  }
  return kLeastDecisionEpochs * on_cpu <= job.workload.seconds &&
         fits_enough_epochs(job.mobility, on_cpu, optimistic_gpu_cost(job).epoch + kGpuRoundShare);
}

std::optional<double> late_start_delay(const PlacementJob& job) {
  const bool may_last =
      job.mobility.moves == Mobility::Moves::WithinBudget && std::isfinite(job.workload.epochs);
  return may_last && cpu_can_begin(job) ? std::optional(kUsualGpuStartSeconds) : std::nullopt;
}

bool fits_enough_epochs(const Mobility& mobility, double cpu_epoch, double gpu_epoch) {
  return gpu_epoch <= std::max(cpu_epoch, mobility.longest_wide_epoch);
}

bool move_pays(const Mobility& mobility, const EpochSize& on_cpu, const EpochSize& on_gpu) {
  // A move loses the warm plans, so a GPU that is only about as fast is not worth it.
  constexpr double kLeastSpeedUp = 1.25;
  if (!moves_between_decisions(mobility)) {
    return fits_enough_epochs(mobility, on_cpu.seconds, on_gpu.seconds);
  }
  const double epoch = on_gpu.seconds + kGpuRoundShare;
  return fits_enough_epochs(mobility, on_cpu.seconds, epoch) &&
         kLeastSpeedUp * epoch / on_gpu.rollouts <= on_cpu.seconds / on_cpu.rollouts;
}

} // namespace gradplan
