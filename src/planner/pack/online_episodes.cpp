#include "planner/pack/online_episodes.hpp"

#include "planner/pack/worker_pool.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

namespace gradplan {
namespace {

/// Gathers episodes that end in any order, and calls the user's callbacks one at a time.
class EpisodeCollector {
public:
  explicit EpisodeCollector(const OnlineEpisodes& job) : job_(job), due_(job.first) {}

  [[nodiscard]] bool is_cut(int number) const { return job_.context.cancelled && number > job_.first; }

  /// `device` tells apart the devices that episodes are shared over.
  void play(int number, PlanOptions options, const PlannerContext& context, std::size_t device) {
    constexpr std::uint64_t kOddSpread = 0x9E3779B97F4A7C15;
    options.execution.seed += kOddSpread * static_cast<std::uint64_t>(number);
    route_callbacks(number, options);
    const double start = context.clock.now();
    const std::unique_ptr<Agent> agent = make_placed_agent(job_.model, options, context);
    const Task& task = agent->task();
    PlayedEpisode episode =
        EpisodePlayer(task.model(), task.dynamics(), job_.episodes)
            .play(number, [&](int step, std::span<const double> state) { return agent->act(step, state); });
    const double seconds = context.clock.now() - start;

    const std::lock_guard lock(mutex_);
    count(number, agent->statistics(), seconds, device);
    ended_.emplace(number, std::move(episode));
    while (!ended_.empty() && ended_.begin()->first == due_) {
      job_.deliver(std::move(ended_.extract(due_++).mapped()));
    }
  }

  PlanStatistics finish() {
    // A cancel can leave gaps.
    for (auto& [number, episode] : ended_) {
      job_.deliver(std::move(episode));
    }
    // The time that passed is divided as the episodes' own was.
    const double scale = (job_.context.clock.now() - start_) / std::max(seconds_, 1e-9);
    first_.compile_seconds = scale * total_.compile_seconds;
    first_.optimize_seconds = scale * total_.optimize_seconds;
    first_.evaluate_seconds =
        scale * std::max(seconds_ - total_.compile_seconds - total_.optimize_seconds, 0.0);
    first_.rollout_steps = total_.rollout_steps;
    first_.evaluated_steps = total_.evaluated_steps;
    first_.shares.clear();
    for (const auto& [device, share] : shares_) {
      first_.shares.push_back(share);
    }
    return first_;
  }

private:
  void route_callbacks(int number, PlanOptions& options) {
    const PlanOptions& users = job_.options;
    if (users.on_progress) {
      options.on_progress = [this, number](Progress progress) {
        progress.episode = number;
        const std::lock_guard lock(mutex_);
        job_.options.on_progress(progress);
      };
    }
    if (users.execution.on_warning) {
      options.execution.on_warning = [this](const std::string& message) {
        if (const std::lock_guard lock(mutex_); warned_.insert(message).second) {
          job_.options.execution.on_warning(message);
        }
      };
    }
    if (users.step_budget) {
      options.step_budget = [this](int step) {
        const std::lock_guard lock(mutex_);
        return job_.options.step_budget(step);
      };
    }
  }

  void count(int number, const PlanStatistics& statistics, double seconds, std::size_t device) {
    if (number == job_.first) {
      first_ = statistics;
    }
    seconds_ += seconds;
    add_work(total_, statistics);
    if (!statistics.shares.empty()) {
      ++shares_.try_emplace(device, statistics.shares.front()).first->second.episodes;
    }
  }

  const OnlineEpisodes& job_;
  double start_ = job_.context.clock.now();
  std::mutex mutex_;
  /// The earliest episode that has not ended, and those after it that have.
  int due_;
  std::map<int, PlayedEpisode> ended_;
  std::set<std::string> warned_;
  PlanStatistics first_;
  PlanStatistics total_;
  double seconds_ = 0;
  std::map<std::size_t, DeviceShare> shares_;
};

} // namespace

void add_work(PlanStatistics& total, const PlanStatistics& part) {
  total.compile_seconds += part.compile_seconds;
  total.optimize_seconds += part.optimize_seconds;
  total.evaluate_seconds += part.evaluate_seconds;
  total.rollout_steps += part.rollout_steps;
  total.evaluated_steps += part.evaluated_steps;
}

PlanStatistics pack_episodes(const OnlineEpisodes& job) {
  EpisodeCollector collector(job);
  const auto members = static_cast<std::size_t>(job.episodes.episodes);
  const DeviceSet devices =
      choose_devices({[&] { return job.model; }, members}, job.options, job.context.open);
  run_members(devices, members, true, [&](std::size_t index, Slot& slot) {
    const int number = job.first + static_cast<int>(index);
    slot.admit(likely_bytes(job.model, job.options));
    if (!collector.is_cut(number)) {
      collector.play(number, slot.localize(job.options), slot.context(job.context, job.options.execution),
                     slot.backend());
    }
    return !job.context.cancelled;
  });
  return collector.finish();
}

PlanStatistics play_in_turn(const OnlineEpisodes& job) {
  EpisodeCollector collector(job);
  for (int number = job.first; number < job.first + job.episodes.episodes && !collector.is_cut(number);
       ++number) {
    collector.play(number, job.options, job.context, 0);
  }
  return collector.finish();
}

} // namespace gradplan
