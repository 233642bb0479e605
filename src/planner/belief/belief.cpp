#include "planner/belief/belief.hpp"

#include "compiler/programs/simulation.hpp"
#include "planner/execution/episodes.hpp"

#include <gradplan/error.hpp>

#include <utility>

namespace gradplan {
namespace {

/// The most particles that planning starts from, and that an action's legality is checked in.
constexpr int kPlannedParticles = 1024;
constexpr int kCheckedParticles = 32;
/// The filter draws no more once it has taken this share of a decision's time.
constexpr double kRedrawShare = 0.06;

} // namespace

Belief::Belief(const Task& task, const Setup& setup, const Backend& backend, const Clock& clock)
    : task_(task), setup_(setup), clock_(clock),
      filter_(task, backend,
              ParticleFilter::affordable(task, setup.options.budget.seconds.value_or(kOnlineCapSeconds)),
              stream_seed(setup.options.execution.seed, Stream::Choices) + 1ULL),
      legality_(legality_program(task.model(), task.dynamics())),
      state_size_(task.dynamics().state_encoding.size() + 1),
      particles_(std::min(filter_.count(), kPlannedParticles) * state_size_),
      observation_(task.dynamics().observation_encoding.size()) {
  episode_.action = episode_.last_action = std::vector<double>(task.dynamics().action_encoding.size());
  episode_.observation = observation_;
  filter_.sample(particles_);
}

void Belief::continue_from(const Belief& other) {
  filter_.continue_from(other.filter_);
  episode_ = other.episode_;
  set_clock(std::max(episode_.step, 0));
  filter_.sample(particles_);
  has_warned_ = other.has_warned_;
}

void Belief::set_clock(int step) {
  if (const Dynamics& dynamics = task_.dynamics(); dynamics.series) {
    filter_.set_clock(dynamics.state_encoding.clock(), dynamics.series->clock(step));
  }
}

void Belief::observe(int step, std::span<const double> observation, const Budget& budget) {
  if (step == 0) {
    filter_.reset();
    set_clock(0);
  } else {
    if (step != episode_.step && (step != episode_.step + 1 || !episode_.has_acted)) {
      throw Error(Error::Kind::Usage,
                  "on a POMDP an episode starts at step 0 and acts at every step, so step " +
                      std::to_string(step) + " cannot come now");
    }
    const Encoding& encoding = task_.dynamics().observation_encoding;
    check_values(task_.model(), encoding, observation, "observation");
    encoding.encode(observation, observation_);
    if (step != episode_.step) {
      episode_.last_action = episode_.action;
    } else if (observation_ == episode_.observation) {
      return;
    } else {
      filter_.undo();
    }
    episode_.observation = observation_;
    set_clock(step - 1);
    const double end = clock_.now() + kRedrawShare * budget.seconds.value_or(kInfinity);
    const bool fits =
        filter_.update(episode_.last_action, observation_, [this, end] { return clock_.now() < end; });
    if (!fits && setup_.options.execution.on_warning && !std::exchange(has_warned_, true)) {
      setup_.warn("warning: no particle fits the observation at step " + std::to_string(step) +
                  ", so the nearest are kept");
    }
  }
  episode_.step = step;
  episode_.has_acted = false;
  filter_.sample(particles_);
}

std::span<const double> Belief::act(Executor& executor, std::span<const double> parameters) {
  const int count = legality_.reads_state() ? std::min(filter_.count(), kCheckedParticles) : 0;
  int best = 0;
  for (int decoded = 0, fewest = count + 1; decoded < count && fewest > 0; ++decoded) {
    int illegal = executor.try_act(particle(decoded), parameters) ? 0 : count + 1;
    for (int i = 0; i < count && illegal < fewest; ++i) {
      legality_.run(particle(i), executor.action());
      illegal += legality_.record()[0] != 0 ? 1 : 0;
    }
    if (illegal < fewest) {
      fewest = illegal;
      best = decoded;
    }
  }
  const std::span<const double> action = executor.act(particle(best), parameters, episode_.step);
  std::ranges::copy(executor.action(), episode_.action.begin());
  episode_.has_acted = true;
  return action;
}

} // namespace gradplan
