#include "placement/gpu_scaling.hpp"

#include "runtime/mapping_choice.hpp"
#include "runtime/mapping_cost.hpp"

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

/// What it adds to an epoch to sum a gradient of so many bytes over so many cards.
double predicted_sum_seconds(double bytes, double gpus) {
  // A ring passes all but one's own part twice.
  return kSplitEpochSeconds + std::ceil(std::log2(gpus)) * kHopSeconds +
         2 * (1 - 1 / gpus) * bytes / kLinkBytesPerSecond;
}

/// In any unit: what an epoch of a shard takes.
double shard_time(const Trainer& trainer, const Shard& shard, bool by_samples) {
  const Backend& gpu = trainer.backend();
  const int rollouts = shard.members * shard.samples;
  if (trainer.job().network) {
    // An epoch is no shorter for fewer rollouts than give each multiprocessor a warp of them.
    return std::max(rollouts, 32 * gpu.device->info().processors);
  }
  GpuCostModel model(trainer.job().step);
  return by_samples || trainer.code().form.shared_plan
             ? gpu_step_cycles(model, gpu, rollouts)
             : gpu_step_cycles(model, gpu, shard.members) * shard.samples;
}

} // namespace

Candidate predict_on_gpus(const Candidate& on_one, int gpus, const Trainer& trainer,
                          const RoundShape& round) {
  const TrainingJob& job = trainer.job();
  const Division division = divide_job(job, true, std::vector(gpus, 1.0));
  Candidate result = on_one;
  result.gpus = gpus;
  result.cost.epoch *= std::min(shard_time(trainer, division.shards.front(), division.by_samples) /
                                    shard_time(trainer, {0, job.members, 0, job.samples}, false),
                                1.0);

  const double shards = static_cast<double>(division.shards.size());
  const double numbers = job.members * (job.network ? job.network->shape.weights()
                                                    : static_cast<double>(job.slot_of(job.horizon)));
  const double arrays = round.selects ? 3 : 1;
  if (division.by_samples) {
    result.cost.epoch +=
        predicted_sum_seconds(numbers * static_cast<double>(trainer.backend().scalar_bytes()), shards);
    // Each round, all get the leader's rows.
    result.cost.round += (shards - 1) * arrays * numbers * kRowNumberSeconds;
    result.setup_seconds += kNcclStartSeconds;
  } else {
    result.cost.epoch += job.tied ? kHopSeconds : 0;
    result.cost.round += 2 * (1 - 1 / shards) * arrays * numbers * kRowNumberSeconds;
  }
  return result;
}

} // namespace gradplan
