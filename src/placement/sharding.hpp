#pragma once

#include "engine/trainer.hpp"
#include "placement/timing_cache.hpp"

namespace gradplan {

// Sharing one job among several GPUs, or among the ranks of an MPI job.

/// Whether a planner that is made now shares its work with other processes.
bool spans_ranks(const Execution& execution);

/// `first`, leading a group of the other ranks, or else of the rest of `gpus`. With neither, just `first`.
Devices open_group(const Backend& first, std::span<const int> gpus, const Execution& execution,
                   const OpenBackend& open);

/// Gives unlike devices their speeds. `time_all` gives the seconds that each takes for the same work, and
/// is called only until the cache knows them, so that later runs get the same shares.
void set_speeds(DeviceGroup& group, TimingCache& cache, const std::function<std::vector<double>()>& time_all);

/// 0, 1, ...
std::vector<int> first_gpus(int count);

} // namespace gradplan
