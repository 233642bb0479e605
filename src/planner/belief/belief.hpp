#pragma once

#include "planner/belief/particle_filter.hpp"
#include "planner/execution/executor.hpp"
#include "planner/search/setup.hpp"

namespace gradplan {

/// What an online planner knows of a POMDP's state: it follows an episode's actions and observations, and is
/// given nothing else.
class Belief {
public:
  /// `backend` runs on the host. The other arguments must outlive it.
  Belief(const Task& task, const Setup& setup, const Backend& backend, const Clock& clock);

  /// Goes on with another's episode.
  void continue_from(const Belief& other);
  /// Step 0 begins an episode. Any other is the one after the last action, or the same again, whose
  /// observation is then replaced. `observation` is flat. If it throws, nothing has changed.
  void observe(int step, std::span<const double> observation, const Budget& budget);
  /// Equally likely encoded states, one after another.
  [[nodiscard]] std::span<const double> particles() const { return particles_; }
  [[nodiscard]] std::span<const double> particle(int number) const {
    return particles().subspan(number * state_size_, state_size_);
  }
  /// Makes a step's parameters a flat action, which is legal in as many particles as can be, and remembers
  /// it.
  std::span<const double> act(Executor& executor, std::span<const double> parameters);

private:
  void set_clock(int step);

  struct Episode {
    int step = -1;
    bool has_acted = false;
    /// Encoded: this step's action, the one before, and what was observed after that.
    std::vector<double> action;
    std::vector<double> last_action;
    std::vector<double> observation;
  };

  const Task& task_;
  const Setup& setup_;
  const Clock& clock_;
  ParticleFilter filter_;
  HostStep legality_;
  std::size_t state_size_;
  std::vector<double> particles_;
  Episode episode_;
  std::vector<double> observation_;
  bool has_warned_ = false;
};

} // namespace gradplan
