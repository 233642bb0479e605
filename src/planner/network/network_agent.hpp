#pragma once

#include "planner/agent.hpp"

namespace gradplan {

/// Trains a policy network, and then acts by it on the host.
std::unique_ptr<Agent> make_network_agent(const Model& model, const PlanOptions& options,
                                          const std::atomic<bool>& cancelled, const OpenBackend& open);

} // namespace gradplan
