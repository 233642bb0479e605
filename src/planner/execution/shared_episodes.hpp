#pragma once

#include "planner/pack/online_episodes.hpp"
#include "runtime/shards/fleet.hpp"

namespace gradplan {

/// As `pack_episodes`, but if the planner that has these statistics spans ranks, each plays some.
PlanStatistics share_episodes(const OnlineEpisodes& job, const PlanStatistics& planner,
                              const OpenBackend& open);

std::unique_ptr<Worker> make_episode_worker(FleetMember& member);

} // namespace gradplan
