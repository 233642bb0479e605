#include "placement/time_estimate.hpp"

#include "core/resources.hpp"

#include <algorithm>
#include <array>

namespace gradplan {
namespace {

/// Additions in one epoch: the backward sweep does about twice the work of the forward one.
double epoch_work(const TrainingJob& job, double work_per_weight, int least_rollouts) {
  const double step = work(job.step) + (job.network ? work_per_weight * job.network->shape.weights() : 0);
  return 3 * step * job.horizon * std::max(job.members * job.samples, least_rollouts);
}

} // namespace

bool is_brief(const PlacementJob& job) {
  constexpr double kSlowCpuAdditions = 2e9;
  constexpr int kLanes = 8;
  // Products of matrices run four times as fast as a step's own operations.
  const std::array slow{
      Candidate{Schedule::Cpu, {epoch_work(job.training, 0.25, kLanes) / kSlowCpuAdditions}}};
  return expected_seconds(job.workload, slow).front() < kUsualGpuStartSeconds;
}

Cost likely_cpu_cost(const PlacementJob& job) {
  constexpr double kCoreAdditions = 8e9;
  constexpr int kLanes = 16;
  const TrainingJob& training = job.training;
  const double rollouts = std::max(training.members * training.samples, kLanes);
  const int cores = job.execution.threads > 0 ? job.execution.threads : usable_cores();
  const double epoch =
      epoch_work(training, 0.25, kLanes) / (kCoreAdditions * std::min<double>(cores, rollouts / kLanes));
  const RoundShape& round = job.round;
  const double evaluated =
      round.evaluated_rollouts(training.members) + round.move_batches * round.move_plans * round.move_samples;
  return {epoch, round.evaluates() ? epoch / 3 * evaluated / rollouts : 0};
}

Cost typical_cpu_cost(const PlacementJob& job) {
  return likely_cpu_cost(job).times(1.0 / 6);
}

Cost typical_gpu_cost(const PlacementJob& job) {
  return optimistic_gpu_cost(job).times(3);
}

bool is_quick_to_time(const PlacementJob& job, const Cost& cost) {
  constexpr double kMostSeconds = 0.1;
  // A plan's kernels are timed over a few steps.
  const double share = job.training.network ? 1 : std::min(4.0 / job.training.horizon, 1.0);
  return share * (cost.epoch + cost.round) < kMostSeconds;
}

Cost optimistic_gpu_cost(const PlacementJob& job) {
  constexpr double kAdditions = 2e13;
  constexpr double kNodeSeconds = 2e-9;
  constexpr double kLayersSeconds = 4e-6;
  constexpr double kLaunchSeconds = 1e-5;
  const TrainingJob& training = job.training;
  // However small the batch, each step waits for the one before.
  const double latency =
      training.horizon * (kNodeSeconds * static_cast<double>(training.step.nodes().size()) +
                          (training.network ? kLayersSeconds : 0));
  const double launches = job.round.evaluates() ? 3 + job.round.move_batches : 0;
  return {std::max(latency, epoch_work(training, 2, 1) / kAdditions),
          launches * (kLaunchSeconds + latency / 3)};
}

double likely_gpu_compile_seconds(const TrainingJob& job) {
  return (job.network ? 2.5 : 0.5) + 0.004 * static_cast<double>(job.step.nodes().size());
}

double gpu_library_seconds(const TrainingJob& job) {
  constexpr double kCublasStartSeconds = 0.5;
  return job.network ? kCublasStartSeconds : 0;
}

} // namespace gradplan
