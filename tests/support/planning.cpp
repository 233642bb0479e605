#include "support/planning.hpp"

#include "planner/pack/episode_scorer.hpp"
#include "runtime/reference/interpreter.hpp"
#include "support/clocks.hpp"
#include "support/expressions.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {

PlanOptions cpu_options(Mode mode, std::optional<std::int64_t> epochs) {
  PlanOptions options;
  options.execution = on(DeviceKind::Cpu);
  options.execution.threads = 1;
  options.mode = mode;
  options.budget.epochs = epochs;
  return options;
}

Planned plan_and_play(const Model& model, PlanOptions options, int episodes) {
  const std::atomic<bool> cancelled = false;
  const FakeClock clock(1e-6);
  const PlannerContext context{cancelled, open_backend, clock};
  Planned planned;
  options.execution.on_warning = [&](const std::string& message) { planned.warnings.push_back(message); };
  const std::unique_ptr<Agent> agent = make_agent(model, options, context);
  planned.evaluation =
      EpisodeScorer(context, Episodes::InTurn).evaluate(model, *agent, {.episodes = episodes});
  planned.statistics = agent->statistics();
  return planned;
}

Evaluation plan_legally(const Model& model, const PlanOptions& options, int episodes) {
  const std::atomic<bool> cancelled = false;
  const FakeClock clock(1e-6);
  const PlannerContext context{cancelled, open_backend, clock};
  Evaluation evaluation = EpisodeScorer(context, Episodes::InTurn)
                              .evaluate(model, *make_agent(model, options, context), {.episodes = episodes});
  CHECK(evaluation.precondition_violations == 0);
  CHECK(evaluation.invariant_violations == 0);
  Interpreter interpreter(*checked_model(model));
  for (const Step& step : evaluation.trajectories.at(0).steps) {
    CAPTURE(step.state, step.action);
    CHECK_FALSE(interpreter.broken_precondition(step.state, step.action).has_value());
    CHECK_FALSE(interpreter.broken_invariant(step.state).has_value());
  }
  CHECK_FALSE(interpreter.broken_invariant(evaluation.trajectories[0].final_state).has_value());
  return evaluation;
}

} // namespace gradplan::testing
