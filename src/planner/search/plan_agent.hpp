#pragma once

#include "planner/agent.hpp"

namespace gradplan {

/// Searches for a sequence of actions, once or at every step.
std::unique_ptr<Agent> make_plan_agent(const Model& model, const PlanOptions& options,
                                       const std::atomic<bool>& cancelled, const OpenBackend& open);

} // namespace gradplan
