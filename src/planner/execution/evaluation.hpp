#pragma once

#include "planner/agent.hpp"

namespace gradplan {

/// Adds the seconds and the rollout steps.
void add_work(PlanStatistics& total, const PlanStatistics& part);
/// Options for another agent. One that is better off on GPUs, or has no compiler, speaks for its like; the
/// CPU's case is open again.
PlanOptions on_devices_of(PlanOptions options, const PlanStatistics& own);

/// How several online episodes are played. The results are the same.
enum class Episodes {
  Packed,
  InTurn, ///< For an agent that is itself a member of a pack.
};

/// Plays agents' episodes in the exact model, and counts the work that an agent does not.
class Examiner {
public:
  /// `cancelled` must outlive this.
  explicit Examiner(const std::atomic<bool>& cancelled, OpenBackend open = Backend::open,
                    Episodes episodes = Episodes::Packed)
      : cancelled_(cancelled), open_(std::move(open)), episodes_(episodes) {}

  /// Several online episodes are each played by a new agent like this one.
  Evaluation evaluate(const Model& model, Agent& agent, const EvaluationOptions& options);
  /// The agent's statistics, with that work.
  [[nodiscard]] PlanStatistics added_to(PlanStatistics agents) const;

private:
  const std::atomic<bool>& cancelled_;
  OpenBackend open_;
  Episodes episodes_;
  PlanStatistics work_;
  /// Of the latest episodes that other agents played. They describe the planner until its own has planned
  /// again.
  std::optional<PlanStatistics> latest_;
  double own_seconds_then_ = 0;
};

} // namespace gradplan
