#include "planner/evaluation.hpp"

#include "planner/episodes.hpp"
#include "runtime/clock.hpp"

namespace gradplan {

Evaluation evaluate_agent(Agent& agent, const EvaluationOptions& options, PlanStatistics& statistics) {
  const Task& task = agent.task();
  const Setup& setup = agent.setup();
  const PlanStatistics before = agent.statistics();
  const bool several = task.is_stochastic() && !setup.is_online();
  const EpisodeOptions episodes{setup.horizon,
                                resolve_episodes(task.dynamics(), several, setup.horizon, options.episodes),
                                options,
                                stream_seed(setup.options.execution.seed, Stream::Scoring),
                                before.device == DeviceKind::Reference,
                                agent.observes()};
  Evaluation evaluation;
  const double seconds = seconds_of([&] {
    evaluation = play_episodes(task.model(), task.dynamics(), std::bind_front(&Agent::act, &agent), episodes);
  });
  const PlanStatistics after = agent.statistics();
  statistics.evaluate_seconds += seconds - (after.optimize_seconds - before.optimize_seconds) -
                                 (after.compile_seconds - before.compile_seconds);
  return evaluation;
}

} // namespace gradplan
