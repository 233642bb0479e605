#include "compiler/model/non_fluents.hpp"
#include "core/float_mode.hpp"
#include "planner/pack/episode_scorer.hpp"

#include <gradplan/error.hpp>
#include <gradplan/planner.hpp>

namespace gradplan {

struct Planner::Impl {
  Impl(Model problem, const PlanOptions& options)
      : model(std::move(problem)), agent(make_agent(model, options, {cancelled})) {}

  Model model;
  std::atomic<bool> cancelled = false;
  std::unique_ptr<Agent> agent;
  EpisodeScorer scorer{{cancelled}};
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
  impl_->agent->set_start(step, state, budget);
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
  if (!has_same_fluents(*checked_model(impl_->model), *checked_model(model)) ||
      model.horizon() != impl_->model.horizon()) {
    throw Error(
        Error::Kind::Usage,
        "the model has other fluents, other objects or another horizon, so it needs a planner of its own");
  }
  impl_->agent->update(model);
  impl_->model = model;
}

Evaluation Planner::evaluate(const EvaluationOptions& options) {
  const DefaultFloatMode mode;
  return impl_->scorer.evaluate(impl_->model, *impl_->agent, options);
}

Policy Planner::policy() const {
  const DefaultFloatMode mode;
  return make_policy(impl_->model, impl_->agent->policy());
}

void Planner::cancel() noexcept {
  impl_->cancelled = true;
}

void Planner::resume() noexcept {
  impl_->cancelled = false;
}

PlanStatistics Planner::statistics() const {
  const DefaultFloatMode mode;
  return impl_->scorer.added_to(impl_->agent->statistics());
}

} // namespace gradplan
