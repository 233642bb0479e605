#include "api/float_mode.hpp"
#include "compiler/model/non_fluents.hpp"
#include "planner/evaluation.hpp"

#include <gradplan/planner.hpp>

namespace gradplan {
namespace {

void add_seconds(PlanStatistics& total, const PlanStatistics& part) {
  total.compile_seconds += part.compile_seconds;
  total.optimize_seconds += part.optimize_seconds;
  total.evaluate_seconds += part.evaluate_seconds;
}

} // namespace

struct Planner::Impl {
  Impl(Model problem, PlanOptions given)
      : model(std::move(problem)), options(std::move(given)), agent(make_agent(model, options, cancelled)) {}

  Model model;
  PlanOptions options;
  std::atomic<bool> cancelled = false;
  std::unique_ptr<Agent> agent;
  Examiner examiner{cancelled};
  /// The work of earlier agents, which the agent does not count.
  PlanStatistics uncounted;
};

Planner::Planner(const Model& model, const PlanOptions& options) {
  const DefaultFloatMode mode;
  impl_ = std::make_unique<Impl>(model, options);
}

Planner::Planner(Planner&& other) noexcept = default;
Planner& Planner::operator=(Planner&& other) noexcept = default;
Planner::~Planner() = default;

Progress Planner::improve(const Budget& budget) {
  const DefaultFloatMode mode;
  check_budget(budget);
  return impl_->agent->improve(budget);
}

Progress Planner::improve(int step, std::span<const double> state, const Budget& budget) {
  const DefaultFloatMode mode;
  check_budget(budget);
  impl_->agent->look_from(step, state, budget);
  return impl_->agent->improve(budget);
}

std::span<const double> Planner::act(int step, std::span<const double> input) {
  const DefaultFloatMode mode;
  return impl_->agent->act(step, input);
}

std::span<const double> Planner::act(int step, std::span<const double> input, const Budget& budget) {
  const DefaultFloatMode mode;
  check_budget(budget);
  return impl_->agent->act_within(step, input, budget);
}

Vector Planner::input() const {
  return impl_->agent->observes() ? Vector::Observation : Vector::State;
}

void Planner::update(const Model& model) {
  const DefaultFloatMode mode;
  require_same_fluents(*checked_model(impl_->model), *checked_model(model));
  if (!impl_->agent->update(model)) {
    const PlanStatistics before = impl_->agent->statistics();
    PlanOptions options = impl_->options;
    options.execution.device = before.device;
    impl_->agent = make_agent(model, options, impl_->cancelled);
    add_seconds(impl_->uncounted, before);
    impl_->uncounted.epochs += before.epochs;
  }
  impl_->model = model;
}

Evaluation Planner::evaluate(const EvaluationOptions& options) {
  const DefaultFloatMode mode;
  return impl_->examiner.evaluate(impl_->model, *impl_->agent, options);
}

void Planner::cancel() noexcept {
  impl_->cancelled = true;
}

void Planner::resume() noexcept {
  impl_->cancelled = false;
}

PlanStatistics Planner::statistics() const {
  const DefaultFloatMode mode;
  PlanStatistics result = impl_->examiner.added_to(impl_->agent->statistics());
  result.epochs += impl_->uncounted.epochs;
  add_seconds(result, impl_->uncounted);
  return result;
}

} // namespace gradplan
