#include "planner/evaluation.hpp"

#include <gradplan/planner.hpp>

namespace gradplan {

struct Planner::Impl {
  Impl(const Model& model, const PlanOptions& options) : agent(make_agent(model, options, cancelled)) {}

  std::atomic<bool> cancelled = false;
  std::unique_ptr<Agent> agent;
  /// The work of evaluations, which the agent does not count.
  PlanStatistics evaluations;
};

Planner::Planner(const Model& model, const PlanOptions& options)
    : impl_(std::make_unique<Impl>(model, options)) {}

Planner::Planner(Planner&& other) noexcept = default;
Planner& Planner::operator=(Planner&& other) noexcept = default;
Planner::~Planner() = default;

Progress Planner::improve(const Budget& budget) {
  check_budget(budget);
  return impl_->agent->improve(budget);
}

std::span<const double> Planner::act(int step, std::span<const double> input) {
  return impl_->agent->act(step, input);
}

Evaluation Planner::evaluate(const EvaluationOptions& options) {
  return evaluate_agent(*impl_->agent, options, impl_->evaluations);
}

void Planner::cancel() noexcept {
  impl_->cancelled = true;
}

PlanStatistics Planner::statistics() const {
  PlanStatistics result = impl_->agent->statistics();
  result.epochs += impl_->evaluations.epochs;
  result.compile_seconds += impl_->evaluations.compile_seconds;
  result.optimize_seconds += impl_->evaluations.optimize_seconds;
  result.evaluate_seconds += impl_->evaluations.evaluate_seconds;
  return result;
}

} // namespace gradplan
