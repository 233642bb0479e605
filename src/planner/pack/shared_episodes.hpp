#pragma once

#include "engine/shards/device_group.hpp"
#include "planner/pack/online_episodes.hpp"

namespace gradplan {

/// As `pack_episodes`, but if the planner's devices are the ranks of an MPI job, each plays some.
PlanStatistics share_episodes(const OnlineEpisodes& job, const Devices& planners);

/// What a rank that follows may be asked for.
std::unique_ptr<Worker> make_rank_worker(WorkerKind kind, ShardDevice& device, Ranks& ranks);

} // namespace gradplan
