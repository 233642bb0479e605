#pragma once

#include "compiler/ground/known_data.hpp"
#include "compiler/ground/lane_evaluator.hpp"
#include "engine/score.hpp"
#include "engine/training_job.hpp"
#include "planner/policy/feedback.hpp"

namespace gradplan {

/// Fixed samples of a problem's noise, on which plans with feedback are scored in f64, and chance constraints
/// are turned into margins that a plan without noise must keep.
class NoiseSamples {
public:
  /// The model needs its decoding. Each ground invariant should hold at each step with this `confidence`.
  NoiseSamples(const GroundModel& ground, const Start& start, int samples, double confidence,
               std::uint64_t seed);

  /// `broken` sums how far the invariants are broken more often than the confidence allows.
  Score score(std::span<const double> steps, const Feedback& feedback);
  /// Sets, for each constraint and step, how far the plan's margin without noise lies above its quantile.
  /// Returns whether a plan that keeps those would be another.
  bool update_backoffs(std::span<const double> steps, const Feedback& feedback, Columns& backoffs);

private:
  /// The columns of `results_` after the next states. Each constraint then has three.
  enum Result : std::uint8_t { Reward, Terminal, Constraints };
  enum Outcome : std::uint8_t { Applies, Holds, Margin, OutcomeCount };

  [[nodiscard]] const double* result(Result which) const { return results_[ground_.states.size() + which]; }
  [[nodiscard]] const double* outcome(std::size_t constraint, Outcome which) const {
    return results_[ground_.states.size() + Constraints + OutcomeCount * constraint + which];
  }
  /// Calls `visit(step)` when a step's results are there, and `alive_` says which samples take it.
  template <class Visit>
  void simulate(std::span<const double> steps, const Feedback& feedback, const Visit& visit);
  void choose_parameters(int step, std::span<const double> steps, const Feedback& feedback);

  const GroundModel& ground_;
  Start start_;
  /// One more lane has no noise.
  int samples_;
  double risk_;
  /// For each step.
  std::vector<Columns> data_;
  LaneEvaluator decoder_;
  LaneEvaluator step_;
  Columns states_;
  Columns parameters_;
  Columns actions_;
  Columns results_;
  std::vector<char> alive_;
};

} // namespace gradplan
