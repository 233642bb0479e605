#pragma once

#include "compiler/lower/dynamics.hpp"

#include <gradplan/simulator.hpp>

#include <functional>

namespace gradplan {

using Actor = std::function<std::span<const double>(int step, std::span<const double> input)>;

struct EpisodeOptions {
  int horizon = 1;
  int episodes = 1;
  std::size_t trajectory_limit = 0;
  std::uint64_t seed = 0;
  /// Whether the checked model is interpreted directly rather than through its step program.
  bool reference = false;
  /// Whether the actor is given the last observation, none at step 0, rather than the state.
  bool observes = false;
};

/// Gathers episodes into an evaluation.
class Tally {
public:
  explicit Tally(const CheckedModel& model) : model_(model) {}

  void add_return(double total);
  void add_illegal(std::int64_t steps, const Span& place);
  void add_broken(std::int64_t steps, const Span& place);
  [[nodiscard]] Evaluation finish() const;

private:
  void note(const Span& place, const char* message);

  const CheckedModel& model_;
  Evaluation evaluation_;
  double squares_ = 0;
  std::vector<std::pair<int, int>> noted_;
};

/// Plays a policy in the exact model, in f64, one step at a time.
Evaluation play_episodes(const CheckedModel& model, const Dynamics& dynamics, const Actor& actor,
                         const EpisodeOptions& options);

/// Throws the input error that a simulation's fault code stands for, unless it is zero.
void check_fault(const CheckedModel& model, const Dynamics& dynamics, double code, double step);
/// The instance's horizon, unless another is `requested`.
int resolve_horizon(const CheckedModel& model, int requested);
/// As many episodes as score a stochastic problem in about a second, unless some are `requested`.
int resolve_episodes(const Dynamics& dynamics, bool stochastic, int horizon, int requested);
bool fits_trajectory(const CheckedModel& model, int horizon, std::size_t limit);
/// Throws unless `values` is a state or an action of the model.
void check_values(const CheckedModel& model, const Encoding& encoding, std::span<const double> values,
                  const char* what);

} // namespace gradplan
