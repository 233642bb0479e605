#pragma once

#include "compiler/lower/dynamics.hpp"
#include "core/clock.hpp"
#include "planner/execution/episode_start.hpp"

#include <gradplan/simulator.hpp>

#include <functional>
#include <limits>

namespace gradplan {

using Actor = std::function<std::span<const double>(int step, std::span<const double> input)>;

struct EpisodeOptions {
  int horizon = 1;
  int episodes = 1;
  /// Says what is recorded, and who watches. Its own count of episodes is not read.
  EvaluationOptions recording;
  std::uint64_t seed = 0;
  /// Whether the checked model is interpreted directly rather than through its step program.
  bool reference = false;
  /// Whether the actor is given the last observation, none at step 0, rather than the state.
  bool observes = false;
  /// Once there are enough episodes for a standard error, no more begin this long after the first ended.
  double most_seconds = std::numeric_limits<double>::infinity();
  /// Whether an equality of reals holds within its tolerance, as it may for a planner's actions.
  bool lenient = false;
};

/// The steps of an episode that broke constraints of one kind.
struct Violations {
  std::int64_t steps = 0;
  /// Each once, in the order in which they were met.
  std::vector<Span> places;

  void add(const Span& place);
};

struct PlayedEpisode {
  double discounted_return = 0;
  Violations illegal{};
  Violations broken{};
  std::optional<Trajectory> trajectory{};
  /// For each invariant, the steps that broke it. Empty if none did.
  std::vector<std::int64_t> breaks{};
  std::int64_t steps = 0;
};

/// Plays single episodes in the exact model, in f64. An episode's noise depends only on the seed and its
/// number. Making a player adds to the graph, so make them on one thread; each may then play on its own.
class EpisodePlayer {
public:
  EpisodePlayer(const CheckedModel& model, const Dynamics& dynamics, const EpisodeOptions& options);
  EpisodePlayer(EpisodePlayer&& other) noexcept;
  ~EpisodePlayer();

  PlayedEpisode play(int number, const Actor& actor);

private:
  class Stepper;

  const CheckedModel& model_;
  EpisodeOptions options_;
  int recorded_;
  EpisodeStart start_;
  std::unique_ptr<Stepper> stepper_;
};

/// Gathers episodes, given in the order of their numbers, into an evaluation.
class EvaluationBuilder {
public:
  EvaluationBuilder(const CheckedModel& model, const Dynamics& dynamics, const EpisodeOptions& options,
                    const Clock& clock = kWallClock)
      : model_(model), dynamics_(dynamics), options_(options), clock_(clock) {}

  void add(PlayedEpisode episode);
  /// Whether more episodes are wanted, by their count, the time and the monitor.
  bool wants_more();
  /// Call it once. It may add to the graph.
  Evaluation finish();

private:
  void note(const Violations& violations, const char* message);

  const CheckedModel& model_;
  const Dynamics& dynamics_;
  EpisodeOptions options_;
  const Clock& clock_;
  std::optional<double> first_end_;
  double next_report_ = 0;
  Evaluation evaluation_;
  double squares_ = 0;
  std::vector<std::int64_t> breaks_;
  std::int64_t steps_ = 0;
  std::vector<Span> noted_;
};

/// Plays a policy in the exact model, in f64, one step at a time.
Evaluation play_episodes(const CheckedModel& model, const Dynamics& dynamics, const Actor& actor,
                         const EpisodeOptions& options, const Clock& clock = kWallClock);

/// Throws the input error that a simulation's fault code stands for, unless it is zero.
void check_fault(const CheckedModel& model, const Dynamics& dynamics, double code, double step);
/// The instance's horizon, unless another is `requested`.
int resolve_horizon(const CheckedModel& model, int requested);
/// As many episodes as score a stochastic problem in about a second, unless some are `requested`.
int resolve_episodes(const Dynamics& dynamics, bool stochastic, int horizon, int requested);
/// Throws unless `values` is a state or an action of the model. If `relaxed`, bools and ints may be
/// fractions.
void check_values(const CheckedModel& model, const Encoding& encoding, std::span<const double> values,
                  const char* what, bool relaxed = false);

} // namespace gradplan
