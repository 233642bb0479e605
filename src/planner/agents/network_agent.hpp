#pragma once

#include "planner/agents/agent.hpp"

namespace gradplan {

/// Trains a policy network, and then acts by it on the host.
std::unique_ptr<Agent> make_network_agent(const Model& model, const PlanOptions& options,
                                          const PlannerContext& context);

} // namespace gradplan
