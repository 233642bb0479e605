#pragma once

#include "compiler/ir/step_evaluator.hpp"
#include "compiler/programs/task.hpp"
#include "engine/score.hpp"
#include "engine/training_job.hpp"

namespace gradplan {

/// Scores a plan for a deterministic problem as it will be executed: on the host, in f64. Where the
/// dynamics are unstable, a plan can fit one kernel's rounding errors and fail everywhere else.
class Replay {
public:
  explicit Replay(const Task& task);

  Score score(const Start& start, std::span<const double> steps);

private:
  StepEvaluator evaluator_;
  std::size_t width_;
  /// For draws that cannot matter.
  std::vector<double> noise_;
};

} // namespace gradplan
