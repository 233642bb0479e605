#include "planner/search/replay.hpp"

#include "core/trace_range.hpp"

#include <algorithm>
#include <cmath>

namespace gradplan {

Replay::Replay(const Task& task)
    : evaluator_(task.exact_step(), StepEvaluator::Keep::Roots), width_(task.slots().size()),
      noise_(std::max(task.exact_step().extent(Array::Uniform), task.exact_step().extent(Array::Normal)),
             0.5) {}

Score Replay::score(const Start& start, std::span<const double> steps) {
  const TraceRange range("replay");
  Score score{0, 0, 0};
  std::array<double, kernel::kResultCount> results{};
  evaluator_.bind(Array::Uniform, noise_.data());
  evaluator_.bind(Array::Normal, noise_.data());
  evaluator_.start(start.state.data());
  double weight = 1;
  for (int step = 0; step < start.horizon; ++step, weight *= start.discount) {
    evaluator_.bind(Array::Parameter, steps.data() + step * width_);
    evaluator_.run();
    evaluator_.write(Array::Result, results.data());
    evaluator_.commit();
    score.value += weight * results[kernel::Reward];
    score.illegal += results[kernel::Illegal];
    score.broken += results[kernel::Broken];
  }
  return std::isfinite(score.value + score.illegal + score.broken) ? score : Score();
}

} // namespace gradplan
