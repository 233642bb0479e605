#include "runtime/reference/sampling.hpp"

#include "runtime/reference/random.hpp"

#include <gradplan/error.hpp>

#include <cmath>

namespace gradplan {
namespace {

/// Welford's running moments, for a vector of values. A value that never changes keeps its exact
/// mean and an sd of 0, even if it is infinite.
class RunningMoments {
public:
  explicit RunningMoments(std::span<const double> first)
      : means_(first.begin(), first.end()), squares_(first.size()) {}

  void add(std::span<const double> values) {
    const double weight = 1 / ++count_;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double change = values[i] == means_[i] ? 0 : values[i] - means_[i];
      means_[i] = std::isinf(change) ? means_[i] + values[i] : means_[i] + (change * weight);
      squares_[i] += change * change * (1 - weight);
    }
  }

  [[nodiscard]] std::vector<Moments> moments() const {
    std::vector<Moments> result(means_.size());
    for (std::size_t i = 0; i < result.size(); ++i) {
      result[i] = {.mean = means_[i], .sd = std::sqrt(squares_[i] / count_)};
    }
    return result;
  }

private:
  std::vector<double> means_;
  std::vector<double> squares_;
  double count_ = 1;
};

} // namespace

TransitionSample sample_transition(Interpreter& interpreter, std::span<const double> state,
                                   std::span<const double> action, int samples, std::uint64_t seed,
                                   int step) {
  if (samples < 1) {
    throw Error(Error::Kind::Usage, "the number of samples must be at least 1");
  }
  const bool legal = !interpreter.broken_precondition(state, action, step);
  reference::Random noise(seed);
  const Transition& first = interpreter.step(state, action, noise.bits(), step);
  RunningMoments next(first.next);
  RunningMoments observation(first.observation);
  RunningMoments reward({&first.reward, 1});
  double terminal = first.terminal ? 1 : 0;

  const int runs = interpreter.drew() ? samples : 1;
  for (int run = 1; run < runs; ++run) {
    const Transition& transition = interpreter.redraw(noise.bits());
    next.add(transition.next);
    observation.add(transition.observation);
    reward.add({&transition.reward, 1});
    terminal += transition.terminal ? 1 : 0;
  }
  return {.next = next.moments(),
          .observation = observation.moments(),
          .reward = reward.moments()[0],
          .terminal = terminal / runs,
          .legal = legal};
}

} // namespace gradplan
