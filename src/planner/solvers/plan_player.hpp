#pragma once

#include "compiler/ground/columns.hpp"
#include "compiler/ground/ground_model.hpp"
#include "engine/score.hpp"
#include "engine/training_job.hpp"
#include "planner/execution/executor.hpp"
#include "planner/policy/feedback.hpp"

namespace gradplan {

/// A ground model's states and actions, with a step in each lane.
struct GroundPath {
  GroundPath(const GroundModel& ground, int steps)
      : model(&ground), states(ground.states.size(), steps), actions(ground.actions.size(), steps) {}

  const GroundModel* model;
  Columns states;
  Columns actions;
  /// Fewer than the horizon if the episode ends early.
  int steps = 0;
};

/// Plays a plan exactly as it will be executed: in f64, with its feedback, and with each action made legal.
/// Any draw is at the middle of its noise.
class PlanPlayer {
public:
  explicit PlanPlayer(const Task& task);

  /// A step with no legal action ends it, and the rest count as illegal.
  Score play(const Start& start, std::span<const double> steps, const Feedback& feedback,
             GroundPath* path = nullptr);

private:
  Executor executor_;
  HostStep step_;
  std::vector<double> state_;
  std::vector<double> parameters_;
};

} // namespace gradplan
