#include "planner/setup.hpp"

#include "compiler/model/non_fluents.hpp"
#include "planner/execution/episodes.hpp"
#include "planner/policy/policy_data.hpp"

#include <gradplan/error.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace gradplan {
namespace {

constexpr int kUsualPlans = 32;
constexpr int kUsualNetworks = 8;
constexpr int kUsualNetworkSamples = 8;
constexpr double kMostRollouts = 1 << 24;
/// Fewer plans race where so many would take more parameters than this.
constexpr double kMostParameters = 1.3e8;

void require(bool holds, const char* message) {
  if (!holds) {
    throw Error(Error::Kind::Usage, message);
  }
}

void check_options(const Task& task, const PlanOptions& options) {
  check_budget(options.budget);
  require(!options.start || has_same_fluents(task.model(), *checked_model(policy_model(*options.start))),
          "the policy to start from was made for other fluents or objects");
  require(std::min({options.look_ahead, options.plans, options.samples, options.batch,
                    options.execution.threads}) >= 0,
          "counts of steps, plans, samples and threads cannot be negative");
  const double rate = options.learning_rate.value_or(1);
  require(rate > 0 && std::isfinite(rate), "the learning rate must be above zero");
  const double parameter = options.objective.parameter;
  require(std::isfinite(parameter), "the objective's parameter must be finite");
  require(options.objective.kind != Objective::Kind::Cvar || (parameter > 0 && parameter <= 1),
          "CVaR needs a share above 0 and at most 1");
  require(options.objective.kind != Objective::Kind::Entropic || parameter != 0,
          "the entropic objective needs a parameter other than 0");
  require(options.mode != Mode::Hindsight || options.objective.kind == Objective::Kind::Mean,
          "the hindsight planner can only maximise the mean");
  require(options.mode == Mode::Offline || options.policy == PolicyKind::Plan,
          "a network is trained once, offline, and then reacts at every step; it has no online mode");
  require(options.mode == Mode::Offline || task.model().observation_size == 0,
          "this problem is a POMDP, and planning online needs the state that it hides; plan offline or train "
          "a network");
}

/// With no regulariser, the proximal optimizers take the same steps as their plain forms.
kernel::Rule rule_of(Optimizer optimizer) {
  switch (optimizer) {
  case Optimizer::ProximalGradientDescent: return kernel::Rule::Descent;
  case Optimizer::ProximalAdagrad: return kernel::Rule::Adagrad;
  default: return static_cast<kernel::Rule>(optimizer);
  }
}

} // namespace

bool trains_network(const PlanOptions& options) {
  return (options.start ? options.start->kind() : options.policy) == PolicyKind::Network;
}

void check_budget(const Budget& budget) {
  require(budget.epochs.value_or(0) >= 0, "the number of epochs cannot be negative");
  require(budget.seconds.value_or(0) >= 0, "the time cannot be negative");
}

Setup::Setup(const Task& task, PlanOptions given)
    : options(std::move(given)), plans(options.plans), samples(options.samples) {
  options.policy = trains_network(options) ? PolicyKind::Network : PolicyKind::Plan;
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
  if (options.batch > 0) {
    if (plans == 0 && samples == 0) {
      (task.is_stochastic() ? plans : samples) = 1;
    }
    plans = plans > 0 ? plans : options.batch / samples;
    samples = samples > 0 ? samples : options.batch / plans;
    require(1LL * plans * samples == options.batch, "the batch size must be the plans times the samples");
  }
  if (is_network()) {
    choose_network_batch(task);
  }
  if (plans == 0) {
    const double each = 1.0 * look_ahead * static_cast<double>(task.slots().size() + 1);
    plans = samples > 0 ? 1 : static_cast<int>(std::clamp<double>(kMostParameters / each, 1, kUsualPlans));
  }
  const bool noisy_steps =
      task.is_stochastic() && (options.budget.epochs || options.objective.kind != Objective::Kind::Mean);
  samples = samples > 0 ? samples : (noisy_steps && options.mode != Mode::Hindsight ? 4 : 1);
  if (1.0 * plans * samples > kMostRollouts) {
    throw Error(Error::Kind::Resource,
                "the batch size is past the limit of " + std::to_string(std::lround(kMostRollouts)));
  }
  if (options.mode == Mode::Hindsight) {
    plans *= std::exchange(samples, 1);
  }
  const bool tunes_itself = !options.budget.epochs && !options.learning_rate;
  training.relax = options.relax;
  training.exploration = tunes_itself && options.relax && plans > 1 &&
                         options.objective.kind == Objective::Kind::Mean &&
                         std::ranges::all_of(task.slots(), &PlanSlot::is_preference);
  rule = rule_of(
      options.optimizer.value_or(tunes_itself || is_network() ? Optimizer::Adam : Optimizer::RmsProp));
}

void Setup::choose_network_batch(const Task& task) {
  plans = plans > 0 ? plans : (samples > 0 ? 1 : kUsualNetworks);
  samples = samples > 0 ? samples : (task.is_stochastic() ? kUsualNetworkSamples : 1);
}

TrainingJob Setup::job(const Task& task, int multipliers) const {
  TrainingJob result{plans,
                     samples,
                     look_ahead,
                     {},
                     {},
                     rule,
                     static_cast<kernel::Risk>(options.objective.kind),
                     options.objective.parameter,
                     multipliers > 0,
                     options.mode == Mode::Hindsight,
                     stream_seed(options.execution.seed, Stream::Training)};
  for (const PlanSlot& slot : task.slots()) {
    result.lower.push_back(slot.lower);
    result.upper.push_back(slot.upper);
  }
  result.lower.resize(result.lower.size() + multipliers, 0);
  result.upper.resize(result.lower.size(), kInfinity);
  return result;
}

void Setup::warn(const std::string& message) const {
  if (options.execution.on_warning) {
    options.execution.on_warning(message);
  }
}

} // namespace gradplan
