#pragma once

#include <gradplan/execution.hpp>
#include <gradplan/model.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace gradplan {

/// Infinite on a side where no bound is known.
struct Range {
  double lower = 0;
  double upper = 0;
};

/// One executed step. `state` is the state before the action.
struct Step {
  std::vector<double> state;
  std::vector<double> action;
  double reward = 0;

  // The rest are empty without `EvaluationOptions::details`.
  std::vector<double> intermediate{};
  /// What is observed after the action.
  std::vector<double> observation{};
  /// What the preconditions on each action alone allow in `state`.
  std::vector<Range> action_bounds{};
};

/// One recorded episode.
struct Trajectory {
  std::vector<Step> steps;
  /// The state after the last step.
  std::vector<double> final_state;
  double discounted_return = 0;
};

/// Watches an evaluation, and can end it early.
class EvaluationMonitor {
public:
  virtual ~EvaluationMonitor() = default;
  /// Called between episodes, some ten times a second. `seconds` count from the end of the first. On false,
  /// the evaluation is that of the episodes so far. A `ManyPlanner` calls it on several threads at once.
  virtual bool proceed(int episodes, int wanted, double seconds) = 0;
};

struct EvaluationOptions {
  /// 0 means one episode of a deterministic problem, and several of a stochastic one.
  int episodes = 0;
  /// How many of the first episodes are recorded.
  int trajectories = 1;
  /// Fewer are recorded, or none, where they would hold more values than this.
  std::size_t trajectory_limit = 1'000'000;
  /// Whether intermediate fluents, observations and bounds are recorded too.
  bool details = false;
  /// Optional. It is not called for several online episodes, which have `on_progress` and `cancel`.
  EvaluationMonitor* monitor = nullptr;
};

/// How often one state-invariant was broken.
struct BrokenInvariant {
  /// `FILE:LINE:COLUMN`
  std::string place;
  /// Over all episodes, and as a share of all their steps.
  std::int64_t steps = 0;
  double share = 0;
};

/// The discounted return of a policy in the exact model.
struct Evaluation {
  double mean = 0;
  double standard_error = 0;
  int episodes = 0;
  /// Steps, over all episodes, with an illegal action and with a broken state-invariant.
  std::int64_t precondition_violations = 0;
  std::int64_t invariant_violations = 0;
  /// The constraints that were broken first, each as `FILE:LINE:COLUMN: message`.
  std::vector<std::string> broken;
  std::vector<Trajectory> trajectories;
  /// With `EvaluationOptions::details`: the fixed bounds that the invariants set on each state fluent.
  std::vector<Range> state_bounds;
  /// Those that any step broke, in the order of the domain.
  std::vector<BrokenInvariant> broken_invariants = {};
};

struct Moments {
  double mean = 0;
  double sd = 0;
};

/// Many samples of one transition.
struct TransitionSample {
  std::vector<Moments> next;
  std::vector<Moments> observation;
  Moments reward;
  /// The share of samples whose next state ends the episode.
  double terminal = 0;
  bool legal = true;
};

enum class Baseline { Noop, Random };

/// Runs the exact model in batches. Use one per thread.
class Simulator {
public:
  explicit Simulator(const Model& model, const Execution& execution = {});
  Simulator(Simulator&& other) noexcept;
  Simulator& operator=(Simulator&& other) noexcept;
  ~Simulator();

  /// Each call draws new noise. With one sample, the means are the next state itself.
  TransitionSample step(std::span<const double> state, std::span<const double> action, int samples = 1);
  /// The same at a later step than 0, which matters only to a model with series.
  TransitionSample step_at(int step, std::span<const double> state, std::span<const double> action,
                           int samples = 1);
  /// A `horizon` of 0 means the instance's.
  Evaluation evaluate(Baseline policy, int horizon = 0, const EvaluationOptions& options = {});
  /// Where the last call ran.
  [[nodiscard]] DeviceKind device() const;

private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

} // namespace gradplan
