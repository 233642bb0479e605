#pragma once

#include "planner/agents/agent.hpp"

namespace gradplan {

/// Searches for a sequence of actions, once or at every step.
std::unique_ptr<Agent> make_plan_agent(const Model& model, const PlanOptions& options,
                                       const PlannerContext& context);

} // namespace gradplan
