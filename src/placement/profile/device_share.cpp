#include "placement/profile/device_share.hpp"

#include <algorithm>

namespace gradplan {
namespace {

/// Smaller where an epoch might take long: a problem that large fills the device with fewer rollouts.
int filling_batch(const DeviceProfile& own) {
  constexpr int kUsualBatch = 4096;
  constexpr double kLongestEpoch = 0.5;
  int batch = kUsualBatch;
  while (batch > batch_of(own) && own.epoch.median * batch / batch_of(own) > kLongestEpoch) {
    batch /= 2;
  }
  return batch;
}

} // namespace

std::optional<RoundProfile> measure_rounds(const ProfiledSearch& search, const DeviceBench& bench,
                                           Sampler sampler, double sample_seconds) {
  // Rounds lengthen as a run goes on, so the first few are not typical.
  constexpr double kSamples = 3;
  constexpr double kLeastEpochs = 30;
  constexpr double kLongEnough = 5;
  const DeviceProfile& own = bench.profile();
  const double seconds =
      std::max(kSamples * sample_seconds, std::min(kLeastEpochs * own.epoch.median, kLongEnough));
  std::optional<RoundProfile> round;
  sampler.once("rounds", [&] { round = search.rounds(bench.trainer().backend(), seconds); });
  if (!round) {
    return round;
  }
  DeviceProfile filled = own;
  if (const int batch = filling_batch(own); batch > batch_of(own)) {
    const auto open = [&] { return bench.trainer().devices(); };
    const DeviceProfile wider = DeviceBench(search.job_at(batch), open, sampler).profile();
    filled = wider.rollout_steps_per_second > own.rollout_steps_per_second ? wider : own;
  }
  round->filling_batch = batch_of(filled);
  round->filling_steps_per_second = filled.rollout_steps_per_second;
  round->device_share = round->rollout_steps_per_second / filled.rollout_steps_per_second;
  return round;
}

} // namespace gradplan
