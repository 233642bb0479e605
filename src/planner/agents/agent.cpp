#include "planner/agents/agent.hpp"

#include "runtime/reference/interpreter.hpp"

namespace gradplan {

Progress Agent::count(const Progress& progress) {
  statistics_.epochs += progress.epochs;
  statistics_.optimize_seconds += progress.seconds;
  improved_ = true;
  return progress;
}

PlanStatistics Agent::statistics() const {
  PlanStatistics result = statistics_;
  result.device = trainer().backend().kind;
  result.shares = trainer().shares();
  // Scenarios train as plans, but are samples of one decision.
  result.plans = setup().is_hindsight() ? setup().samples : setup().members;
  result.samples = setup().is_hindsight() ? setup().members : setup().samples;
  result.compile_seconds += search().state.late_compile_seconds;
  result.rollout_steps = search().state.rollout_steps;
  return result;
}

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
  if (!checked.terminations.empty()) {
    Interpreter interpreter(checked);
    const std::optional<Span> place = interpreter.met_termination(checked.initial_state, 0);
    if (place && !interpreter.drew()) {
      agent->setup().warn(checked.quote(
          *place, "warning: the initial state meets this termination, so episodes take no step"));
    }
  }
  return agent;
}

} // namespace gradplan
