#include "planner/schedule/trial.hpp"

#include "compiler/programs/episode.hpp"
#include "runtime/clock.hpp"

#include <algorithm>
#include <cmath>

namespace gradplan {
namespace {

constexpr double kAllowanceSeconds = 0.003;

/// Disturbances only ever add time, and the first run also touches new memory.
double best_of_two(const std::function<void(int)>& work, int horizon) {
  const auto once = [&] { return seconds_of([&] { work(horizon); }); };
  const double first = once();
  return std::min(first, once());
}

} // namespace

Timer frugal_timer(int horizon) {
  return [horizon](const std::function<void(int)>& work) {
    const double one_step = best_of_two(work, 1);
    int steps = 1;
    double seconds = one_step;
    const auto extrapolated = [&](int to) {
      return seconds + std::max(seconds - one_step, 0.0) * (to - steps) / std::max(steps - 1, 1);
    };
    while (steps < horizon) {
      const int next = steps + std::min(3 * steps, horizon - steps);
      // A large fixed cost is no reason to stop: it hides the cost of a step until the steps outweigh it.
      if (steps > 1 && extrapolated(next) > kAllowanceSeconds && seconds > 1.5 * one_step) {
        break;
      }
      seconds = best_of_two(work, next);
      steps = next;
    }
    return extrapolated(horizon);
  };
}

Trial::Trial(const Task& task, const Setup& setup, Trainer& trainer, Judge& judge)
    : setup_(setup), trainer_(trainer), judge_(judge),
      outlook_{encode_start(task.dynamics(), task.model().initial_state), 1, task.model().discount} {}

void Trial::train(int horizon, int epochs) {
  trainer_.run(outlook_.state, horizon, 0, epochs);
}

void Trial::score(const TiledArray& plans, int count, int horizon, int samples) {
  outlook_.horizon = horizon;
  judge_.score(outlook_, plans, count, trainer_.step_slots(), samples);
}

TiledArray Trial::judges_plans(int count) const {
  const Rollouts& rollouts = judge_.rollouts();
  return {rollouts.backend(), count, trainer_.slot_of(setup_.look_ahead), rollouts.plan().body.mapping.lanes};
}

double Trial::epoch_seconds(const Timer& timer, const Workload& workload) {
  const double alone = timer([&](int horizon) { train(horizon, 1); });
  // A short epoch shares the cost of its launch with many others.
  const int epochs = static_cast<int>(std::min(workload.round_epochs, kAllowanceSeconds / 3 / alone));
  return epochs < 2 ? alone : timer([&](int horizon) { train(horizon, epochs); }) / epochs;
}

double Trial::judging_seconds(const Timer& timer, const RoundShape& round) {
  TiledArray contestants = judges_plans(kContestants);
  return timer([&](int horizon) {
    // One step of training is enough to make the host's copies stale.
    train(1, 1);
    score(trainer_.parameters(), setup_.plans, horizon, round.judged_samples);
    contestants.set(0, 0, trainer_.parameters().get(0, 0) + trainer_.settings().get(0, kernel::Faulted));
    score(contestants, kContestants, horizon, round.contest_samples);
    if (round.selects) {
      trainer_.copy_plan(0, setup_.plans - 1, horizon);
    }
  });
}

double Trial::local_move_seconds(const Timer& timer, const RoundShape& round) {
  TiledArray climbers = judges_plans(round.climbers);
  return timer([&](int horizon) {
    climbers.set(0, 0, 0);
    score(climbers, climbers.rows(), horizon, round.move_samples);
  });
}

double Trial::round_seconds(const Timer& timer, const RoundShape& round) {
  return (round.judged_samples > 0 ? judging_seconds(timer, round) : 0) +
         (round.local_moves > 0 ? round.local_moves * local_move_seconds(timer, round) : 0);
}

void Trial::rehearse() {
  train(1, 1);
  score(judges_plans(1), 1, 1, 1);
}

} // namespace gradplan
