#include "planner/agents/agent.hpp"

#include "planner/agents/network_agent.hpp"
#include "planner/agents/plan_agent.hpp"
#include "runtime/reference/interpreter.hpp"

namespace gradplan {

std::unique_ptr<Agent> make_agent(const Model& model, const PlanOptions& options,
                                  const PlannerContext& context) {
  std::unique_ptr<Agent> agent =
      (trains_network(options) ? make_network_agent : make_plan_agent)(model, options, context);
  const CheckedModel& checked = agent->task().model();
  if (!options.ignore_invariants && !checked.invariants.empty()) {
    if (const std::optional<Span> place = Interpreter(checked).broken_invariant(checked.initial_state)) {
      agent->setup().warn(checked.quote(*place, "warning: the initial state breaks this invariant"));
    }
  }
  return agent;
}

} // namespace gradplan
