#pragma once

#include "planner/agents/agent.hpp"

namespace gradplan {

/// How several online episodes are played. The results are the same.
enum class Episodes {
  Packed,
  InTurn, ///< For an agent that is itself a member of a pack, or has only a bundle's kernels.
};

/// Plays agents' episodes in the exact model, and counts the work that an agent does not.
class EpisodeScorer {
public:
  explicit EpisodeScorer(PlannerContext context, Episodes episodes = Episodes::Packed)
      : context_(std::move(context)), episodes_(episodes) {}

  /// Several online episodes are each played by a new agent like this one.
  Evaluation evaluate(const Model& model, Agent& agent, const EvaluationOptions& options);
  /// The agent's statistics, with that work.
  [[nodiscard]] PlanStatistics added_to(PlanStatistics agents) const;

private:
  PlannerContext context_;
  Episodes episodes_;
  PlanStatistics work_;
  /// Of the latest episodes that other agents played. They describe the planner until its own has planned
  /// again.
  std::optional<PlanStatistics> latest_;
  double own_seconds_then_ = 0;
};

} // namespace gradplan
