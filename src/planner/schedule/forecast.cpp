#include "planner/schedule/forecast.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace gradplan {
namespace {

/// A decision with no budget: the epochs that it usually takes to converge.
constexpr double kOfflineEpochs = 4000;
constexpr double kOnlineEpochs = 500;
/// Typical of `Search`. It weighs rounds against epochs, and need not be exact.
constexpr double kRacingRoundEpochs = 100;

/// Additions in one epoch: the backward sweep does about twice the work of the forward one.
double epoch_work(double step_work, const Setup& setup, int least_rollouts) {
  return 3 * step_work * setup.look_ahead * std::max(setup.plans * setup.samples, least_rollouts);
}

/// The look-ahead shrinks once the end of the episode is in sight.
double mean_horizon_share(const Setup& setup) {
  const double full = setup.look_ahead;
  const double steps = std::max<double>(setup.horizon, full);
  return setup.is_online() ? ((steps - full) * full + full * (full + 1) / 2) / steps / full : 1;
}

} // namespace

Workload expected_workload(const Task& task, const Setup& setup) {
  const Budget& budget = setup.options.budget;
  Workload workload{setup.is_online() ? setup.horizon : 1, mean_horizon_share(setup)};
  workload.seconds = budget.seconds.value_or(kInfinity);
  workload.round_epochs = kRacingRoundEpochs;
  if (budget.epochs) {
    workload.epochs = static_cast<double>(*budget.epochs);
    workload.round_epochs =
        std::clamp<double>(workload.epochs, 1, static_cast<double>(fixed_round_epochs(*budget.epochs)));
  } else if (!budget.seconds) {
    workload.epochs = setup.is_online() ? kOnlineEpochs : kOfflineEpochs;
    workload.seconds = setup.is_online() ? kOnlineCapSeconds : kOfflineCapSeconds;
  }
  workload.epochs = task.slots().empty() ? 0 : workload.epochs;
  return workload;
}

RoundShape expected_round(const Task& task, const Setup& setup, const Workload& workload) {
  if (setup.is_network()) {
    constexpr int kJudgedSamples = 64;
    return {.judged_samples = task.is_stochastic() ? kJudgedSamples : 1};
  }
  return shape_round(task, setup, setup.options.budget, workload.round_epochs, kUsualClimbing);
}

bool is_brief(double step_work, const Setup& setup, const Workload& workload) {
  constexpr double kSlowCpuAdditions = 2e9;
  constexpr int kLanes = 8;
  const std::array slow{Candidate{Schedule::Cpu, {epoch_work(step_work, setup, kLanes) / kSlowCpuAdditions}}};
  return expected_seconds(workload, slow).front() < kUsualGpuStartSeconds;
}

Cost hoped_gpu_cost(const Program& step, const Setup& setup, const RoundShape& round) {
  constexpr double kAdditions = 2e13;
  constexpr double kNodeSeconds = 2e-9;
  constexpr double kLaunchSeconds = 1e-5;
  // However small the batch, each step waits for the one before.
  const double chain = kNodeSeconds * static_cast<double>(step.nodes().size()) * setup.look_ahead;
  const double launches = round.judged_samples > 0 ? 3 + round.local_moves : 0;
  return {std::max(chain, epoch_work(work(step), setup, 1) / kAdditions),
          launches * (kLaunchSeconds + chain / 3)};
}

double likely_gpu_compile_seconds(const Program& step) {
  return 0.5 + 0.004 * static_cast<double>(step.nodes().size());
}

} // namespace gradplan
