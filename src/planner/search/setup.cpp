#include "planner/search/setup.hpp"

#include "compiler/model/non_fluents.hpp"
#include "core/require.hpp"
#include "planner/execution/episodes.hpp"
#include "planner/policy/policy_data.hpp"

#include <gradplan/error.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace gradplan {
namespace {

void check_options(const Task& task, const PlanOptions& options) {
  check_budget(options.budget);
  require(options.bundle.empty(), "only a single planner can take its kernels from a bundle");
  require(!options.start || has_same_fluents(task.model(), *checked_model(policy_model(*options.start))),
          "the policy to start from was made for other fluents or objects");
  require(std::min({options.look_ahead, options.plans, options.samples, options.batch,
                    options.execution.threads}) >= 0,
          "counts of steps, plans, samples and threads cannot be negative");
  const double rate = options.learning_rate.value_or(1);
  require(rate > 0 && std::isfinite(rate), "the learning rate must be above zero");
  require(options.confidence > 0 && options.confidence <= 1, "the confidence must be above 0 and at most 1");
  const double parameter = options.objective.parameter;
  require(std::isfinite(parameter), "the objective's parameter must be finite");
  require(options.objective.kind != Objective::Kind::Cvar || (parameter > 0 && parameter <= 1),
          "CVaR needs a share above 0 and at most 1");
  require(options.objective.kind != Objective::Kind::Entropic || parameter != 0,
          "the entropic objective needs a parameter other than 0");
  require(options.mode != Mode::Hindsight || options.objective.kind == Objective::Kind::Mean,
          "the hindsight planner can only maximise the mean");
  require(
      options.mode == Mode::Offline || options.policy != PolicyKind::Value,
      "a value function is trained offline; an online planner learns its own, or starts from a saved one");
  require(options.mode == Mode::Offline || options.policy == PolicyKind::Plan,
          "a network is trained once, offline, and then reacts at every step; it has no online mode");
  require(options.mode != Mode::Hindsight || task.model().observation_size == 0,
          "this problem is a POMDP, and hindsight needs the state that it hides; plan online or offline");
}

} // namespace

PolicyKind trained_kind(const PlanOptions& options) {
  if (!options.start) {
    return options.policy;
  }
  const PolicyKind saved = options.start->kind();
  return saved == PolicyKind::Value && options.mode != Mode::Offline ? PolicyKind::Plan : saved;
}

void check_budget(const Budget& budget) {
  require(budget.epochs.value_or(0) >= 0, "the number of epochs cannot be negative");
  require(budget.seconds.value_or(0) >= 0, "the time cannot be negative");
}

Setup::Setup(const Task& task, PlanOptions given)
    : options(std::move(given)), members(options.plans), samples(options.samples),
      stochastic(task.is_stochastic()),
      discrete(std::ranges::all_of(task.slots(), &PlanSlot::is_categorical)),
      actions(static_cast<int>(task.slots().size())),
      has_belief(is_online() && task.model().observation_size > 0) {
  options.policy = trained_kind(options);
  check_options(task, options);
  require(!options.receding || is_online(), "a receding horizon needs an online planner");
  // A loop that never ends needs no horizon of the instance's.
  const bool endless = options.receding && options.horizon == 0 && !task.model().horizon;
  horizon = resolve_horizon(task.model(), endless ? options.look_ahead : options.horizon);
  const int furthest = options.receding && options.look_ahead > 0
                           ? resolve_horizon(task.model(), options.look_ahead)
                           : horizon;
  look_ahead =
      std::max(is_online() && options.look_ahead > 0 ? std::min(options.look_ahead, furthest) : horizon, 1);
  if (!task.is_stochastic()) {
    options.objective = {};
  }
  choose_batch();
  choose_exploration();
  rule = static_cast<kernel::Rule>(
      options.optimizer.value_or(tunes_itself() || is_network() ? Optimizer::Adam : Optimizer::RmsProp));
}

void Setup::choose_exploration() {
  explores = tunes_itself() && options.relax && members > 1 &&
             options.objective.kind == Objective::Kind::Mean && discrete;
}

void Setup::limit_members(int most) {
  if (chooses_batch() && most < members) {
    members = most;
    is_short_of_time = members < kBatch.plans;
    choose_exploration();
  }
}

void Setup::take_batch(const Setup& other) {
  if (can_widen() && other.members * other.samples > members * samples) {
    members = other.members;
    samples = std::max(samples, other.samples);
  }
  limit_members(other.members);
}

void Setup::choose_batch() {
  if (options.batch > 0) {
    if (members == 0 && samples == 0) {
      (stochastic ? members : samples) = 1;
    }
    members = members > 0 ? members : options.batch / samples;
    samples = samples > 0 ? samples : options.batch / members;
    require(1LL * members * samples == options.batch, "the batch size must be the plans times the samples");
  }
  if (members == 0) {
    const double affordable = std::clamp<double>(kBatch.most_parameters / plan_size(), 1, kBatch.plans);
    members = samples > 0 ? 1 : (is_network() ? kBatch.networks : static_cast<int>(affordable));
  }
  if (samples == 0) {
    const bool averages =
        !is_hindsight() && (options.budget.epochs || options.objective.kind != Objective::Kind::Mean);
    const int under_noise = is_network() ? kBatch.network_samples : (averages ? kBatch.plan_samples : 1);
    samples = stochastic ? under_noise : 1;
  }
  if (1.0 * members * samples > kBatch.most_rollouts) {
    throw Error(Error::Kind::Resource,
                "the batch size is past the limit of " + std::to_string(std::lround(kBatch.most_rollouts)));
  }
  if (is_hindsight()) {
    members *= std::exchange(samples, 1);
  }
}

} // namespace gradplan
