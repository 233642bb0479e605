#include "compiler/model/non_fluents.hpp"
#include "core/float_mode.hpp"
#include "placement/open_devices.hpp"
#include "planner/pack/episode_scorer.hpp"

#include <gradplan/error.hpp>
#include <gradplan/planner.hpp>

namespace gradplan {

struct Planner::Impl {
  Impl(Model problem, PlanOptions given) : model(std::move(problem)), options(std::move(given)) {
    agent = make_agent(model, options, {cancelled, devices.opener()});
  }

  /// Replaces the agent with one that starts from its policy, on its devices.
  void replace_agent(const Model& next) {
    const PlanStatistics before = agent->statistics();
    PlanOptions resumed = on_devices_of(options, before);
    resumed.execution.device = before.device;
    resumed.start = std::make_shared<Policy>(make_policy(model, agent->policy()));
    std::unique_ptr<Agent> successor = make_agent(next, resumed, {cancelled, devices.opener()});
    successor->continue_from(*agent);
    agent = std::move(successor);
    uncounted.epochs += before.epochs;
    add_work(uncounted, before);
  }

  Model model;
  PlanOptions options;
  std::atomic<bool> cancelled = false;
  OpenDevices devices;
  std::unique_ptr<Agent> agent;
  EpisodeScorer scorer{{cancelled}};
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
  if (!has_same_fluents(*checked_model(impl_->model), *checked_model(model)) ||
      model.horizon() != impl_->model.horizon()) {
    throw Error(
        Error::Kind::Usage,
        "the model has other fluents, other objects or another horizon, so it needs a planner of its own");
  }
  if (!impl_->agent->update(model)) {
    impl_->replace_agent(model);
  }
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
  PlanStatistics result = impl_->scorer.added_to(impl_->agent->statistics());
  result.epochs += impl_->uncounted.epochs;
  add_work(result, impl_->uncounted);
  return result;
}

} // namespace gradplan
