#pragma once

#include "planner/agent.hpp"

namespace gradplan {

/// Plays an agent's episodes in the exact model. `statistics` gains the work that the agent's own do not
/// count.
Evaluation evaluate_agent(Agent& agent, const EvaluationOptions& options, PlanStatistics& statistics);

} // namespace gradplan
