#include "planner/schedule/gpu_scaling.hpp"

#include "runtime/mapping_choice.hpp"

#include <algorithm>
#include <cmath>

namespace gradplan {
namespace {

/// A second launch and a wait for the card in every epoch.
constexpr double kSplitEpochSeconds = 2e-5;
/// Assumed, not measured: an all-reduce's latency for each doubling of the cards, and its rate over PCIe.
constexpr double kHopSeconds = 1e-5;
constexpr double kLinkBytesPerSecond = 2e10;
/// One number's way from one trainer's rows to another's.
constexpr double kRowNumberSeconds = 4e-9;

} // namespace

double predicted_sum_seconds(double bytes, double gpus) {
  // A ring passes all but one's own part twice.
  return kSplitEpochSeconds + std::ceil(std::log2(gpus)) * kHopSeconds +
         2 * (1 - 1 / gpus) * bytes / kLinkBytesPerSecond;
}

Candidate predict_on_gpus(const Candidate& on_one, int gpus, const Program& step, const Trainer& trainer,
                          const Backend& gpu, const RoundShape& round) {
  const TrainingJob& job = trainer.job();
  const Division division = divide_batch(job.plans, job.samples, !job.tied, std::vector(gpus, 1.0));
  const auto cycles = [&](const Shard& shard, bool shared_plan) {
    return shared_plan ? gpu_step_cycles(step, gpu, shard.plans * shard.samples)
                       : gpu_step_cycles(step, gpu, shard.plans) * shard.samples;
  };
  const bool shared_plan = trainer.form().shared_plan;
  Candidate result = on_one;
  result.gpus = gpus;
  result.cost.epoch *= std::min(cycles(division.shards.front(), shared_plan || division.by_samples) /
                                    cycles({0, job.plans, 0, job.samples}, shared_plan),
                                1.0);

  const double members = static_cast<double>(division.shards.size());
  const double numbers = 1.0 * job.plans * static_cast<double>(trainer.slot_of(job.horizon));
  const double arrays = round.selects ? 3 : 1;
  if (division.by_samples) {
    result.cost.epoch += predicted_sum_seconds(numbers * static_cast<double>(gpu.scalar_bytes()), members);
    // Each round, all get the leader's rows.
    result.cost.round += (members - 1) * arrays * numbers * kRowNumberSeconds;
    result.setup_seconds += kNcclStartSeconds;
  } else {
    result.cost.epoch += job.tied ? kHopSeconds : 0;
    result.cost.round += 2 * (1 - 1 / members) * arrays * numbers * kRowNumberSeconds;
  }
  return result;
}

} // namespace gradplan
