#pragma once

#include "placement/time_estimate.hpp"
#include "runtime/cache/kernel_cache.hpp"

#include <optional>

namespace gradplan {

/// What placement has measured on this machine for one job, kept beside the kernels.
class TimingCache {
public:
  explicit TimingCache(const PlacementJob& job);

  [[nodiscard]] std::optional<Cost> cost(Schedule schedule, int gpus = 1) const;
  void record_cost(Schedule schedule, const Cost& cost, int gpus = 1);

  /// What a model of device took for one of so many even shares of the job.
  [[nodiscard]] std::optional<double> share_seconds(const std::string& model, int shares) const;
  void record_share_seconds(const std::string& model, int shares, double seconds);

  /// Whether the job's GPU kernels were compiled before. The cache itself cannot be asked until the GPU
  /// has started, since their source depends on the card.
  [[nodiscard]] bool gpu_is_compiled() const;
  void record_gpu_compiled();
  /// What compiling the round kernel takes. All jobs share it, so this is 0 once any has recorded its
  /// kernels.
  [[nodiscard]] double round_kernel_seconds() const;

  /// The same for every job.
  [[nodiscard]] double gpu_start_seconds() const;
  void record_gpu_start(double seconds);

private:
  KernelCache cache_ = KernelCache::for_user();
  CacheKey machine_;
  CacheKey kernels_;
  /// Without the batch, if a GPU widens it.
  CacheKey gpu_kernels_;
  /// Empty if the job has no round kernel.
  std::optional<CacheKey> round_kernel_;
  /// What changes a schedule's cost but not its kernels.
  std::string usage_;
};

/// What a GPU is expected to add to the process's time: its start, its compilation and its exit.
double gpu_setup_seconds(const PlacementJob& job, const TimingCache& cache);

} // namespace gradplan
