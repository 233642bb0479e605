#include "planner/pack/episode_scorer.hpp"

#include "planner/pack/shared_episodes.hpp"

namespace gradplan {
namespace {

/// Options for other agents. If `auto` chose GPUs or the reference device for the first, they name those; if
/// it chose the CPU, they leave the choice open.
PlanOptions on_devices_of(PlanOptions options, const PlanStatistics& own) {
  if (named_device(options.execution) == DeviceKind::Auto && own.device != DeviceKind::Cpu) {
    options.execution.device = own.device;
    for (const DeviceShare& share : own.shares) {
      if (share.gpu && share.rank == 0) {
        options.execution.gpus.push_back(*share.gpu);
      }
    }
  }
  return options;
}

/// Fixed epochs promise the same result on any machine, so there the time does not count.
double most_scoring_seconds(const Budget& budget, const EvaluationOptions& options) {
  if (options.episodes > 0 || (budget.epochs && !budget.seconds)) {
    return kInfinity;
  }
  return std::max(kScoring.most_share * budget.seconds.value_or(kOfflineCapSeconds), kScoring.least_seconds);
}

/// An offline agent plans in its first step. If the first episode has none, planning would count as scoring,
/// or never give a checkpoint.
void plan_despite_terminal_start(const Model& model, Agent& agent, std::uint64_t seed) {
  const CheckedModel& checked = agent.task().model();
  EpisodeStart start(checked, seed);
  if (agent.setup().is_online() || !start.is_terminal(0)) {
    return;
  }
  if (!start.is_certain()) {
    agent.act(0, agent.observes() ? std::span<const double>() : checked.initial_state);
  } else if (const auto& on_checkpoint = agent.setup().options.on_checkpoint) {
    on_checkpoint(make_policy(model, agent.policy()));
  }
}

} // namespace

Evaluation EpisodeScorer::evaluate(const Model& model, Agent& agent, const EvaluationOptions& options) {
  const Task& task = agent.task();
  const Setup& setup = agent.setup();
  const PlanStatistics before = agent.statistics();
  const bool several = task.is_stochastic() && !setup.is_online();
  const EpisodeOptions episodes{setup.horizon,
                                resolve_episodes(task.dynamics(), several, setup.horizon, options.episodes),
                                options,
                                stream_seed(setup.options.execution.seed, Stream::Scoring),
                                before.device == DeviceKind::Reference,
                                agent.observes(),
                                most_scoring_seconds(setup.options.budget, options),
                                true};
  if (setup.is_online() && episodes.episodes > 1) {
    EvaluationBuilder builder(task.model(), task.dynamics(), episodes);
    const PlanOptions others = on_devices_of(setup.options, before);
    PlannerContext context = context_;
    context.gpu_is_optional = context.gpu_is_optional || agent.gpu_is_optional() ||
                              named_device(setup.options.execution) == DeviceKind::Auto;
    const OnlineEpisodes job{model, others, episodes, context,
                             [&](PlayedEpisode episode) { builder.add(std::move(episode)); }};
    latest_ =
        episodes_ == Episodes::Packed ? share_episodes(job, agent.trainer().devices()) : play_in_turn(job);
    own_seconds_then_ = before.optimize_seconds;
    add_work(work_, *latest_);
    return builder.finish();
  }
  Evaluation evaluation;
  const double seconds = context_.clock.seconds_of([&] {
    plan_despite_terminal_start(model, agent, episodes.seed);
    evaluation = play_episodes(task.model(), task.dynamics(), std::bind_front(&Agent::act, &agent), episodes,
                               context_.clock);
  });
  const PlanStatistics after = agent.statistics();
  work_.evaluate_seconds += seconds - (after.optimize_seconds - before.optimize_seconds) -
                            (after.compile_seconds - before.compile_seconds);
  return evaluation;
}

PlanStatistics EpisodeScorer::added_to(PlanStatistics agents) const {
  if (latest_ && agents.optimize_seconds == own_seconds_then_) {
    agents.device = latest_->device;
    agents.epochs = latest_->epochs;
    agents.plans = latest_->plans;
    agents.samples = latest_->samples;
    agents.shares = latest_->shares;
    agents.status = latest_->status;
    agents.method = latest_->method;
    agents.residual = latest_->residual;
  }
  add_work(agents, work_);
  return agents;
}

} // namespace gradplan
