#include "compiler/model/non_fluents.hpp"
#include "core/float_mode.hpp"
#include "planner/agents/bundled_planner.hpp"
#include "planner/pack/episode_scorer.hpp"

#include <gradplan/error.hpp>
#include <gradplan/planner.hpp>

namespace gradplan {

struct Planner::Impl {
  Impl(const Model& model, PlanOptions options) {
    PlannerContext context{cancelled};
    const Episodes episodes = options.bundle.empty() ? Episodes::Packed : Episodes::InTurn;
    use_bundle(model, options, context);
    agent = make_agent(model, options, context);
    scorer = std::make_unique<EpisodeScorer>(context, episodes);
  }

  std::atomic<bool> cancelled = false;
  std::unique_ptr<Agent> agent;
  std::unique_ptr<EpisodeScorer> scorer;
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
  check_update(*checked_model(impl_->agent->model()), *checked_model(model));
  impl_->agent->update(model);
}

void Planner::forecast(int step, std::size_t index, std::span<const double> values) {
  const DefaultFloatMode mode;
  impl_->agent->forecast(step, index, values);
}

Model Planner::model() const {
  return with_own_series(impl_->agent->model());
}

ExpectedPlan Planner::expected_plan() const {
  const DefaultFloatMode mode;
  ExpectedPlan plan = impl_->agent->expected_plan();
  plan.status = impl_->agent->last_status();
  return plan;
}

Evaluation Planner::evaluate(const EvaluationOptions& options) {
  const DefaultFloatMode mode;
  return impl_->scorer->evaluate(model(), *impl_->agent, options);
}

Policy Planner::policy() const {
  const DefaultFloatMode mode;
  return make_policy(impl_->agent->model(), impl_->agent->policy());
}

void Planner::cancel() noexcept {
  impl_->cancelled = true;
}

void Planner::resume() noexcept {
  impl_->cancelled = false;
}

PlanStatistics Planner::statistics() const {
  const DefaultFloatMode mode;
  return impl_->scorer->added_to(impl_->agent->statistics());
}

} // namespace gradplan
