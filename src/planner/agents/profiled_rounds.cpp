#include "planner/agents/profiled_rounds.hpp"

#include "planner/agents/agent.hpp"

#include <algorithm>

namespace gradplan {
namespace {

/// With nobody listening.
PlanOptions alone_on(const Backend& backend, PlanOptions options) {
  const Execution& given = options.execution;
  options.execution = {
      .device = backend.kind, .precision = given.precision, .threads = given.threads, .seed = given.seed};
  options.on_progress = nullptr;
  options.on_checkpoint = nullptr;
  return options;
}

} // namespace

std::optional<RoundProfile> profile_rounds(const Model& model, PlanOptions options, const Backend& backend,
                                           double seconds) {
  RoundProfile result;
  const std::atomic<bool> cancelled = false;
  const Budget budget{options.budget.epochs, std::min(options.budget.seconds.value_or(seconds), seconds)};
  const std::unique_ptr<Agent> agent =
      make_placed_agent(model, alone_on(backend, std::move(options)),
                        {.cancelled = cancelled,
                         .open = [&](DeviceKind, const Execution&) { return backend; },
                         .rounds = &result});
  const auto spent = [&] { return agent->statistics().optimize_seconds; };
  while (agent->improve(budget).epochs > 0 && spent() < seconds / 2) {
  }
  if (result.rounds == 0) {
    return std::nullopt;
  }
  const PlanStatistics statistics = agent->statistics();
  result.epochs = static_cast<double>(statistics.epochs);
  result.seconds = statistics.optimize_seconds;
  result.rollout_steps_per_second =
      static_cast<double>(statistics.rollout_steps + statistics.evaluated_steps) / result.seconds;
  // Multipliers are compiled in while selecting, which the budget does not count either.
  result.selection_seconds -= std::min(agent->search().state.late_compile_seconds, result.selection_seconds);
  for (double* sum : {&result.epochs, &result.seconds, &result.training_seconds, &result.evaluation_seconds,
                      &result.comparison_seconds, &result.selection_seconds, &result.local_move_seconds}) {
    *sum /= result.rounds;
  }
  return result;
}

} // namespace gradplan
