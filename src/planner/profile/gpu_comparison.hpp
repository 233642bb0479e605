#pragma once

#include "planner/profile/device_bench.hpp"

namespace gradplan {

/// Every GPU that is named, or else every visible one, each on the whole of a job.
class GpuComparison {
public:
  /// `first` has timed the first of them. One that fails is left out with a warning, unless it was named.
  GpuComparison(const Task& task, const Setup& setup, const DeviceBench& first, const OpenBackend& open,
                const Sampler& sampler, std::vector<std::string>& warnings);

  [[nodiscard]] const std::vector<GpuProfile>& gpus() const { return gpus_; }
  /// All of them sharing the job, their communication included.
  [[nodiscard]] Candidate together(const RoundShape& round) const;

private:
  void add(const DeviceBench& bench, int gpu);
  void share_out();

  const Task& task_;
  const Setup& setup_;
  Sampler sampler_;
  std::vector<GpuProfile> gpus_;
  std::vector<Backend> backends_;
  double start_seconds_ = 0;
};

} // namespace gradplan
