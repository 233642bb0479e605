#include "placement/profile/gpu_comparison.hpp"

#include "engine/shards/sharded_trainer.hpp"
#include "placement/gpu_scaling.hpp"
#include "placement/sharding.hpp"
#include "placement/time_estimate.hpp"

#include <gradplan/error.hpp>

#include <algorithm>

namespace gradplan {

GpuComparison::GpuComparison(const ProfiledJob& job, const DeviceBench& first, const OpenBackend& open,
                             const Sampler& sampler, std::vector<std::string>& warnings)
    : job_(job), sampler_(sampler) {
  const Execution& execution = job.execution;
  const std::vector<int> named = named_gpus(execution);
  const std::vector<int> numbers =
      named.empty() ? first_gpus(std::max(first.trainer().backend().visible_gpus, 1)) : named;
  add(first, numbers.front());
  for (const int gpu : std::span(numbers).subspan(1)) {
    try {
      const auto opened = [&] { return Devices{open(DeviceKind::Gpu, on_gpu(execution, gpu))}; };
      add(DeviceBench(job, opened, sampler), gpu);
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::Resource || !named.empty()) {
        throw;
      }
      warnings.push_back("GPU " + std::to_string(gpu) + " was not timed: " + error.what());
    }
  }
  share_out();
}

void GpuComparison::add(const DeviceBench& bench, int gpu) {
  const DeviceProfile& profile = bench.profile();
  gpus_.push_back({gpu, profile.name, profile.epoch, profile.rollout_steps_per_second});
  backends_.push_back(bench.trainer().backend());
  start_seconds_ += profile.context_seconds + kGpuExitSeconds;
}

/// As in planning, like cards get like shares.
void GpuComparison::share_out() {
  double total = 0;
  for (GpuProfile& gpu : gpus_) {
    gpu.share = std::ranges::find(gpus_, gpu.name, &GpuProfile::name)->rollout_steps_per_second;
    total += gpu.share;
  }
  for (GpuProfile& gpu : gpus_) {
    gpu.share /= total;
  }
}

Candidate GpuComparison::together() const {
  Devices devices = group_of(backends_, job_.execution.on_warning);
  std::ranges::transform(gpus_, devices.group->speeds.begin(), &GpuProfile::share);
  DeviceBench bench(job_, [&] { return devices; }, sampler_);
  const Cost cost{bench.profile().epoch.median,
                  bench.evaluation_seconds(bench) + job_.round.move_batches * bench.local_move_seconds()};
  const bool sums = devices.group->divide(job_.training).by_samples;
  return {Schedule::Gpu, cost, start_seconds_ + (sums ? kNcclStartSeconds : 0), devices.group->size()};
}

} // namespace gradplan
