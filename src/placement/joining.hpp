#pragma once

#include "placement/time_estimate.hpp"

namespace gradplan {

// Whether `Auto` plans on the CPU while a GPU starts, and whether the search then moves.

/// An epoch of a device's own batch, at the full look-ahead.
struct EpochSize {
  double seconds = 0;
  double rollouts = 1;
};

/// The terms on which a GPU starts beside the CPU.
struct GpuJoin {
  Mobility mobility;
  /// An estimate, for a search that does not time its epochs beforehand.
  double cpu_epoch = 0;
  /// The GPU is started only once a search has lasted for so many seconds.
  double delay = 0;
};

/// From estimates alone: whether the job is long enough, the CPU can begin it, and a GPU could do better.
bool gpu_may_join(const PlacementJob& job);
/// Where `gpu_may_join` is false: a job with no budget may last far longer than estimated, so a GPU still
/// starts once it has searched for so many seconds.
std::optional<double> late_start_delay(const PlacementJob& job);
/// Sequential work stays on the CPU: its epochs are slower on the GPU, and too few of them would fit.
bool fits_enough_epochs(const Mobility& mobility, double cpu_epoch, double gpu_epoch);
bool move_pays(const Mobility& mobility, const EpochSize& on_cpu, const EpochSize& on_gpu);

} // namespace gradplan
