#include "planner/execution/shared_episodes.hpp"

#include "runtime/clock.hpp"
#include "runtime/shards/ranks.hpp"

namespace gradplan {
namespace {

/// Applies `visit` to each field, so that one list serves for both ways.
template <class Episode, class Visit> void with_totals(Episode& episode, const Visit& visit) {
  visit(episode.discounted_return, episode.illegal.steps, episode.illegal.places, episode.broken.steps,
        episode.broken.places);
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

/// On one rank's own device.
PlanStatistics play_share(const OnlineEpisodes& job, const Shard& shard, const Backend& backend,
                          const OpenBackend& open) {
  PlanOptions options = job.options;
  Execution& execution = options.execution;
  execution.threads = Ranks::of_process->threads(execution);
  execution.device = backend.kind;
  execution = backend.kind == DeviceKind::Gpu ? on_gpu(execution, backend.gpu) : execution;
  EpisodeOptions episodes = job.episodes;
  episodes.episodes = shard.plans;
  return pack_episodes({job.model, options, episodes, job.cancelled, job.deliver, shard.first_plan}, open);
}

class EpisodeWorker final : public Worker {
public:
  explicit EpisodeWorker(FleetMember& member) : member_(member) {}

  Message obey(Message& order) override {
    auto [load, options] = Ranks::of_process->options();
    std::vector<Source> sources(order.next<std::size_t>());
    for (Source& source : sources) {
      order.take(source.name, source.text);
    }
    EpisodeOptions episodes;
    Shard shard;
    order.take(options.execution.seed, episodes, shard);
    Message answer;
    int played = 0;
    const auto deliver = [&](const PlayedEpisode& episode) {
      put_episode(answer.put(true), episode);
      ++played;
    };
    const PlanStatistics statistics = play_share(
        {Model::parse(sources, load), options, episodes, Ranks::of_process->interrupted(), deliver}, shard,
        member_.backend(), Backend::open);
    answer.put(false, played, statistics.rollout_steps);
    return answer;
  }

private:
  FleetMember& member_;
};

} // namespace

std::unique_ptr<Worker> make_episode_worker(FleetMember& member) {
  return std::make_unique<EpisodeWorker>(member);
}

PlanStatistics share_episodes(const OnlineEpisodes& job, const PlanStatistics& planner,
                              const OpenBackend& open) {
  if (planner.shares.empty() || planner.shares.back().rank == 0) {
    return pack_episodes(job, open);
  }
  const std::shared_ptr<Fleet> fleet = Ranks::of_process->fleet.lock();
  const std::vector<Shard> shards = fleet->divide(job.episodes.episodes, 1, false).shards;
  const std::vector<Source>& sources = checked_model(job.model)->sources;
  PlanStatistics statistics;
  double own_end = 0;
  std::vector<Message> answers =
      Squad(fleet, Trade::Episodes, static_cast<int>(shards.size()))
          .work(
              [&](int member, Message& order) {
                order.put(sources.size());
                for (const Source& source : sources) {
                  order.put(source.name, source.text);
                }
                order.put(job.options.execution.seed, job.episodes, shards[member]);
              },
              [&] {
                statistics = play_share(job, shards.front(), fleet->leader().backend(), open);
                own_end = now();
              });
  statistics.optimize_seconds += now() - own_end;
  for (std::size_t member = 1; member < answers.size(); ++member) {
    Message& answer = answers[member];
    while (answer.next<bool>()) {
      job.deliver(take_episode(answer));
    }
    DeviceShare& share = statistics.shares.emplace_back(fleet->devices()[member]);
    share.plans = statistics.plans;
    share.samples = statistics.samples;
    answer.take(share.episodes);
    statistics.rollout_steps += answer.next<std::int64_t>();
  }
  return statistics;
}

} // namespace gradplan
