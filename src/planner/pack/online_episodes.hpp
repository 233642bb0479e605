#pragma once

#include "planner/agents/agent.hpp"
#include "planner/execution/episodes.hpp"

namespace gradplan {

/// Adds the seconds and the rollout steps.
void add_work(PlanStatistics& total, const PlanStatistics& part);

/// Episodes of an online planner. Each is planned afresh, under a seed that follows from its number, so it is
/// the same however they are shared out. Episode 0 has the options' own seed.
struct OnlineEpisodes {
  const Model& model;
  const PlanOptions& options;
  const EpisodeOptions& episodes;
  /// Once it is cancelled no more are begun, but for the first.
  const PlannerContext& context;
  /// Receives them in order, one at a time.
  std::function<void(PlayedEpisode)> deliver;
  int first = 0;
};

/// Plays `episodes.episodes` of them side by side, on the devices that the options name or that suit the
/// pack. The statistics are the first episode's, with the rollout-steps of all and the seconds that all took.
PlanStatistics pack_episodes(const OnlineEpisodes& job);
/// The same, one after another on the device that the context opens.
PlanStatistics play_in_turn(const OnlineEpisodes& job);

} // namespace gradplan
