#include "engine/timing.hpp"

#include <algorithm>

namespace gradplan {
namespace {

/// About how long one measurement runs.
constexpr double kTimedSeconds = 0.003;
/// Work that takes longer than this is not repeated.
constexpr double kUnrepeatedSeconds = 0.5;

} // namespace

Timer quick_timer(const TrainingJob& job, const Clock& clock) {
  return [&clock, horizon = job.horizon, shortest = job.network ? job.horizon : 1](const auto& work) {
    // Disturbances only ever add time, and the first run also touches new memory.
    const auto best_of_two = [&](int steps) {
      const double first = clock.seconds_of([&] { work(steps); });
      return first > kUnrepeatedSeconds ? first : std::min(first, clock.seconds_of([&] { work(steps); }));
    };
    const double least = best_of_two(shortest);
    int steps = shortest;
    double seconds = least;
    const auto extrapolated = [&](int to) {
      return seconds + std::max(seconds - least, 0.0) * (to - steps) / std::max(steps - 1, 1);
    };
    while (steps < horizon) {
      const int next = steps + std::min(3 * steps, horizon - steps);
      // A large fixed cost is no reason to stop: it hides the cost of a step until the steps outweigh it.
      if (steps > 1 && extrapolated(next) > kTimedSeconds && seconds > 1.5 * least) {
        break;
      }
      seconds = best_of_two(next);
      steps = next;
    }
    return extrapolated(horizon);
  };
}

double epoch_seconds(Trainer& trainer, Start start, const Timer& timer, double most_epochs) {
  const auto timed = [&](int epochs) {
    return timer([&](int horizon) {
             start.horizon = horizon;
             trainer.train({start, trainer.job().members, 0, epochs});
           }) /
           epochs;
  };
  if (trainer.job().network && trainer.backend().kind == DeviceKind::Gpu) {
    trainer.train({start, trainer.job().members, 0, 1}); // The first epoch also starts cuBLAS.
  }
  const double alone = timed(1);
  // A short epoch shares the cost of its launch with many others.
  const int epochs = static_cast<int>(std::min(most_epochs, kTimedSeconds / 3 / alone));
  return epochs < 2 ? alone : timed(epochs);
}

} // namespace gradplan
