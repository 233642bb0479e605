#pragma once

#include "placement/profile/device_bench.hpp"

namespace gradplan {

/// Every GPU that is named, or else every visible one, each on the whole of a job.
class GpuComparison {
public:
  /// `first` has timed the first of them. One that fails is left out with a warning, unless it was named.
  GpuComparison(const ProfiledJob& job, const DeviceBench& first, const OpenBackend& open,
                const Sampler& sampler, std::vector<std::string>& warnings);

  [[nodiscard]] const std::vector<GpuProfile>& gpus() const { return gpus_; }
  /// All of them sharing the job, their communication included.
  [[nodiscard]] Candidate together() const;

private:
  void add(const DeviceBench& bench, int gpu);
  void share_out();

  const ProfiledJob& job_;
  Sampler sampler_;
  std::vector<GpuProfile> gpus_;
  std::vector<Backend> backends_;
  double start_seconds_ = 0;
};

} // namespace gradplan
