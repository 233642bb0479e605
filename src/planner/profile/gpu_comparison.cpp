#include "planner/profile/gpu_comparison.hpp"

#include "planner/schedule/gpu_scaling.hpp"
#include "planner/schedule/spread.hpp"
#include "runtime/shards/fleet.hpp"

#include <gradplan/error.hpp>

#include <algorithm>

namespace gradplan {

GpuComparison::GpuComparison(const Task& task, const Setup& setup, const DeviceBench& first,
                             const OpenBackend& open, const Sampler& sampler,
                             std::vector<std::string>& warnings)
    : task_(task), setup_(setup), sampler_(sampler) {
  const Execution& execution = setup.options.execution;
  const std::vector<int> named = named_gpus(execution);
  const std::vector<int> numbers =
      named.empty() ? first_gpus(std::max(first.backend().visible_gpus, 1)) : named;
  add(first, numbers.front());
  for (const int gpu : std::span(numbers).subspan(1)) {
    try {
      const auto opened = [&] { return open(DeviceKind::Gpu, on_gpu(execution, gpu)); };
      add(*DeviceBench::measure(task, setup, opened, sampler), gpu);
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
  backends_.push_back(bench.backend());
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

Candidate GpuComparison::together(const RoundShape& round) const {
  const auto fleet = std::make_shared<Fleet>(backends_, setup_.options.execution.on_warning);
  std::ranges::transform(gpus_, fleet->speeds.begin(), &GpuProfile::share);
  const auto bench = DeviceBench::measure(task_, setup_, [&] { return Fleet::backend_of(fleet); }, sampler_);
  const Cost cost{bench->profile().epoch.median,
                  (round.judged_samples > 0 ? bench->judging_seconds(round) : 0) +
                      (round.local_moves > 0 ? round.local_moves * bench->local_move_seconds(round) : 0)};
  const bool sums = device_shares(bench->backend(), setup_).front().samples < setup_.samples;
  return {Schedule::Gpu, cost, start_seconds_ + (sums ? kNcclStartSeconds : 0), fleet->size()};
}

} // namespace gradplan
