#include "planner/pack/shared_episodes.hpp"

#include "compiler/model/non_fluents.hpp"
#include "engine/shards/sharded_trainer.hpp"

#include <algorithm>

namespace gradplan {
namespace {

/// Applies `visit` to each field, so that one list serves for both ways.
template <class Episode, class Visit> void with_totals(Episode& episode, const Visit& visit) {
  visit(episode.discounted_return, episode.illegal.steps, episode.illegal.places, episode.broken.steps,
        episode.broken.places, episode.breaks, episode.steps);
}

template <class Recorded, class Visit> void with_steps(Recorded& trajectory, const Visit& visit) {
  visit(trajectory.final_state, trajectory.discounted_return);
  for (auto& step : trajectory.steps) {
    visit(step.state, step.action, step.reward, step.intermediate, step.observation, step.action_bounds);
  }
}

void put_episode(Message& message, const PlayedEpisode& episode) {
  const auto put = [&](const auto&... fields) { message.put(fields...); };
  with_totals(episode, put);
  put(episode.trajectory.has_value());
  if (episode.trajectory) {
    put(episode.trajectory->steps.size());
    with_steps(*episode.trajectory, put);
  }
}

PlayedEpisode take_episode(Message& message) {
  const auto take = [&](auto&... fields) { message.take(fields...); };
  PlayedEpisode episode;
  with_totals(episode, take);
  if (message.next<bool>()) {
    Trajectory& trajectory = episode.trajectory.emplace();
    trajectory.steps.resize(message.next<std::size_t>());
    with_steps(trajectory, take);
  }
  return episode;
}

void put_model(Message& message, const Model& model) {
  const CheckedModel& checked = *checked_model(model);
  const std::vector<NonFluentSeries> series = model.series();
  message.put(checked.sources.size(), series.size());
  for (const Source& source : checked.sources) {
    message.put(source.name, source.text);
  }
  for (const NonFluentSeries& each : series) {
    message.put(each.index, each.values, each.first_step, each.is_endless);
  }
  message.put(model.non_fluents(), checked.initial_state);
}

Model take_model(Message& message, const LoadOptions& load) {
  std::vector<Source> sources(message.next<std::size_t>());
  std::vector<NonFluentSeries> series(message.next<std::size_t>());
  for (Source& source : sources) {
    message.take(source.name, source.text);
  }
  for (NonFluentSeries& each : series) {
    message.take(each.index, each.values, each.first_step, each.is_endless);
  }
  const Model parsed = Model::parse(sources, load);
  // Only those that differ from their defaults are sent.
  std::vector<NonFluentValue> values = parsed.non_fluents();
  for (NonFluentValue& each : values) {
    each.value = non_fluent_at(*checked_model(parsed), each.index).default_value;
  }
  std::ranges::copy(message.next<std::vector<NonFluentValue>>(), std::back_inserter(values));
  return parsed.with_non_fluents(values).with_series(series).with_initial_state(
      message.next<std::vector<double>>());
}

/// On one rank's own device.
PlanStatistics play_share(const OnlineEpisodes& job, const Shard& shard, const Backend& backend) {
  PlanOptions options = job.options;
  Execution& execution = options.execution;
  execution.threads = execution.ranks->threads(execution);
  execution.device = backend.kind;
  execution = backend.kind == DeviceKind::Gpu ? on_gpu(execution, backend.gpu) : execution;
  EpisodeOptions episodes = job.episodes;
  episodes.episodes = shard.members;
  return pack_episodes({job.model, options, episodes, job.context, job.deliver, shard.first_member});
}

class EpisodeWorker final : public Worker {
public:
  EpisodeWorker(ShardDevice& device, Ranks& ranks) : device_(device), ranks_(ranks) {}

  Message handle(Message& request) override {
    auto [load, options] = ranks_.options();
    const Model model = take_model(request, load);
    EpisodeOptions episodes;
    Shard shard;
    request.take(options.execution.seed, episodes, shard);
    episodes.recording.monitor = nullptr; // It is an address in another process.
    Message answer;
    int played = 0;
    const auto deliver = [&](const PlayedEpisode& episode) {
      put_episode(answer.put(true), episode);
      ++played;
    };
    const PlanStatistics statistics =
        play_share({model, options, episodes, {ranks_.interrupted()}, deliver}, shard, device_.backend());
    answer.put(false, played, statistics.rollout_steps, statistics.evaluated_steps);
    return answer;
  }

private:
  ShardDevice& device_;
  Ranks& ranks_;
};

} // namespace

std::unique_ptr<Worker> make_rank_worker(WorkerKind kind, ShardDevice& device, Ranks& ranks) {
  return kind == WorkerKind::Trainer ? make_trainer_worker(device)
                                     : std::make_unique<EpisodeWorker>(device, ranks);
}

PlanStatistics share_episodes(const OnlineEpisodes& job, const Devices& planners) {
  const std::shared_ptr<DeviceGroup>& group = planners.group;
  if (!group || group->devices().back().rank == 0) {
    return pack_episodes(job);
  }
  const std::vector<Shard> shards = divide_batch(job.episodes.episodes, 1, false, group->speeds).shards;
  PlanStatistics statistics;
  double own_end = 0;
  std::vector<Message> answers =
      WorkerSet(group, WorkerKind::Episodes, static_cast<int>(shards.size()))
          .work(
              [&](int rank, Message& request) {
                put_model(request, job.model);
                request.put(job.options.execution.seed, job.episodes, shards[rank]);
              },
              [&] {
                statistics = play_share(job, shards.front(), group->leader().backend());
                own_end = job.context.clock.now();
              });
  statistics.optimize_seconds += job.context.clock.now() - own_end;
  for (std::size_t rank = 1; rank < answers.size(); ++rank) {
    Message& answer = answers[rank];
    while (answer.next<bool>()) {
      job.deliver(take_episode(answer));
    }
    DeviceShare& share = statistics.shares.emplace_back(group->devices()[rank]);
    share.plans = statistics.plans;
    share.samples = statistics.samples;
    answer.take(share.episodes);
    statistics.rollout_steps += answer.next<std::int64_t>();
    statistics.evaluated_steps += answer.next<std::int64_t>();
  }
  return statistics;
}

} // namespace gradplan
