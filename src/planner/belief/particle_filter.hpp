#pragma once

#include "compiler/programs/task.hpp"
#include "core/random.hpp"
#include "engine/rollouts.hpp"

#include <functional>

namespace gradplan {

/// The belief about a hidden state, as equally likely particles. A few more follow the actions alone and have
/// almost no weight, so that an observation that no other fits can bring back what was lost.
class ParticleFilter {
public:
  /// How many particles to keep, so that an update takes a small part of so many seconds. It is a power of
  /// two.
  static int affordable(const Task& task, double seconds);

  /// The task must outlive it.
  ParticleFilter(const Task& task, const Backend& backend, int count, std::uint64_t seed);

  /// All particles become the initial state.
  void reset();
  /// Takes the particles of a filter for the same fluents.
  void continue_from(const ParticleFilter& other);
  /// Moves all particles to a clock of the model's series.
  void set_clock(int slot, double clock);
  /// Both are encoded. Where few particles fit, it draws more while `has_time`. Returns whether any fit.
  bool update(std::span<const double> action, std::span<const double> observation,
              const std::function<bool()>& has_time);
  /// Takes back the last update.
  void undo() { std::swap(particles_, before_); }
  [[nodiscard]] int count() const { return count_; }
  /// Fills `states` with a power of two of encoded particles, in an order of which any part is a fair sample.
  void sample(std::span<double> states) const;

private:
  /// Steps each particle so many times, and weighs the results. Returns the effective size of those that are
  /// not spare.
  double weigh(int draws);
  void keep_nearest();
  double normalise();
  [[nodiscard]] bool is_spare(int sample) const { return sample % particles_.rows() >= count_; }
  void resample();

  Program step_;
  int count_;
  Rollouts rollouts_;
  Random random_;
  TiledArray particles_;
  TiledArray before_;
  TiledArray parameters_;
  std::vector<double> start_;
  std::vector<double> row_;
  int most_draws_ = 1;
  /// Of each sample of the last step.
  std::vector<double> logs_;
  std::vector<double> distances_;
  std::vector<double> weights_;
  bool fits_ = true;
};

} // namespace gradplan
