#include "planner/closed_loop/closed_loop.hpp"

#include "planner/closed_loop/constants.hpp"
#include "planner/policy/policy_data.hpp"
#include "planner/values/constants.hpp"

#include <algorithm>
#include <utility>

namespace gradplan {
namespace {

/// Whether the options leave it room, the actions are few enough to try, and there is something to wait for
/// or to list.
bool suits_closed_loop(const Task& task, const Setup& setup) {
  const Budget& budget = setup.options.budget;
  const double one_window =
      kClosedLoop.work_seconds * work(task.exact_step()) * setup.actions * kLearner.most_window;
  return setup.is_online() && setup.chooses_method() && !budget.epochs &&
         (setup.stochastic || setup.discrete || content_of<ValueFunction>(setup.options.start) != nullptr) &&
         setup.look_ahead <= ValueNetwork::kMostSteps &&
         one_window <= budget.seconds.value_or(kOnlineCapSeconds);
}

} // namespace

std::unique_ptr<ClosedLoop> ClosedLoop::make(Search& search, const Backend& host) {
  if (host.kind != DeviceKind::Cpu || !suits_closed_loop(search.task, search.setup)) {
    return nullptr;
  }
  DecisionStep transition = make_decision_step(search.task);
  if (why_no_decision_model(search.task, transition, host.f64) != nullptr) {
    return nullptr;
  }
  return std::make_unique<ClosedLoop>(search, host, std::move(transition));
}

ClosedLoop::ClosedLoop(Search& search, const Backend& cpu, DecisionStep transition)
    : search_(search), model_(search.task, std::move(transition), &cpu),
      graph_share_(kClosedLoop.graph_share), share_(kClosedLoop.share),
      step_seconds_(kClosedLoop.work_seconds * model_.actions.listed() * work(model_.transition.expected) +
                    kClosedLoop.state_seconds * model_.size()),
      parameters_(model_.actions.parameters()) {
  const Setup& setup = search.setup;
  model_.prepare_sampling(cpu);
  if (model_.actions.is_complete()) {
    graph_.emplace(model_, setup.has_belief ? &search.task : nullptr, cpu, setup.look_ahead);
  }
  const auto* saved = content_of<ValueFunction>(setup.options.start);
  if (setup.stochastic || saved != nullptr) {
    const int threads = std::min(cpu.device->info().processors, kLearner.most_workers);
    learner_.emplace(model_, threads, threads, setup.options.confidence,
                     stream_seed(setup.options.execution.seed, Stream::Choices) + 2ULL);
    if (saved != nullptr) {
      learner_->continue_from(*saved, kLearner.windows_after_saving);
      // So that it acts even if there is never time to compare it with a plan.
      values_lead_ = saved->windows > 0;
      actor_ = values_lead_ ? Actor::Values : Actor::Plan;
      set_root();
      learner_->begin(root_);
    }
  }
}

void ClosedLoop::continue_from(const ClosedLoop& other) {
  if (learner_ && other.learner_) {
    learner_->continue_from(other.learner_->function(), kLearner.windows_after_update);
  }
}

void ClosedLoop::set_root() {
  const Start& start = search_.start;
  const Setup& setup = search_.setup;
  const int steps = setup.options.receding
                        ? setup.look_ahead
                        : std::clamp(setup.horizon - search_.state.step, 1, setup.look_ahead);
  root_ = start.particles.empty() ? Root{start.state, 1, steps}
                                  : Root{start.particles, start.particle_count(), steps};
}

void ClosedLoop::search_graph(GraphSearch& graph, const Pacer& pacer) {
  const double end = pacer.seconds() + graph_share_ * pacer.seconds_to_cap();
  const auto seconds_left = [&] { return pacer.is_cancelled() ? 0 : end - pacer.seconds(); };
  solution_ = graph.improve(root_, std::cref(seconds_left), kClosedLoop.graph_share * pacer.seconds_to_cap());
}

void ClosedLoop::learn(ValueLearner& learner, const Pacer& pacer, double end) {
  const double one_test = root_.steps * step_seconds_;
  const double seconds = end - pacer.seconds();
  if (2 * one_test > seconds) {
    step_seconds_ *= kDeadline.cost_decay; // One slow measurement must not rule it out for good.
    return;
  }
  const double episodes = std::clamp(std::floor(kClosedLoop.test_share * seconds / one_test), 1.0,
                                     kClosedLoop.most_test_episodes);
  const int last_window = std::isfinite(pacer.seconds_left())
                              ? std::numeric_limits<int>::max()
                              : std::max(learner.windows() + kClosedLoop.windows, kClosedLoop.first_windows);
  const auto has_time = [&] {
    return !pacer.is_cancelled() &&
           pacer.seconds() + (learner.window() + episodes * root_.steps / 2) * step_seconds_ < end;
  };
  learner.begin(root_);
  while (learner.windows() < last_window && has_time()) {
    const double start = pacer.seconds();
    const int steps = learner.window();
    learner.train();
    step_seconds_ += kClosedLoop.timing_rate * ((pacer.seconds() - start) / steps - step_seconds_);
  }
  learner.begin(root_);
  while (learner.windows() > 0 && !pacer.is_cancelled() &&
         pacer.seconds_to_cap() > 2 * kLearner.least_window * step_seconds_) {
    if (learner.test(static_cast<int>(episodes))) {
      tested_ = learner.returns();
      return;
    }
  }
}

void ClosedLoop::begin(Pacer& pacer) {
  if (pacer.has_fixed_epochs()) {
    actor_ = Actor::Plan;
    return;
  }
  has_begun_ = true;
  solution_ = {};
  tested_ = {};
  set_root();
  const double seconds = pacer.seconds_to_cap();
  const double end = pacer.seconds() + share_ * seconds;
  deadline_ = search_.context.clock.now() + seconds;
  if (graph_) {
    search_graph(*graph_, pacer);
    if (is_solved()) {
      pacer.set_solved(graph_->is_exact(solution_));
      return;
    }
  }
  if (learner_) {
    learn(*learner_, pacer, end);
  }
  if (values_lead_) {
    rollout_seconds_ = std::isfinite(pacer.seconds_left())
                           ? std::min(kClosedLoop.rollout_share * seconds, pacer.seconds_left())
                           : kClosedLoop.rollout_seconds;
    pacer.keep_back(rollout_seconds_);
  }
}

ClosedLoop::Actor ClosedLoop::choose_actor() {
  if (is_solved()) {
    return Actor::Graph;
  }
  // Where the time affords only a short plan, its return is taken to go on at the same rate.
  Score plan = search_.incumbent.score();
  plan.value *= model_.length(root_.steps) / model_.length(search_.start.horizon);
  Score policy = tested_.score();
  if (policy.is_number()) {
    const double samples = std::max(search_.last_round().comparison_samples, 1);
    // A poor policy's wide spread must not speak for it.
    policy.value += kClosedLoop.standard_errors * std::min(policy.spread, plan.spread) *
                    std::sqrt(1.0 / tested_.episodes + 1 / samples);
    values_lead_ = policy.beats(plan);
  }
  if (solution_.action >= 0 && solution_.score.beats(plan) && solution_.score.beats(policy)) {
    return Actor::Graph;
  }
  return values_lead_ ? Actor::Values : Actor::Plan;
}

std::span<const float> ClosedLoop::best_learned_action(ValueLearner& learner) {
  const PlannerContext& context = search_.context;
  const double end = std::min(context.clock.now() + rollout_seconds_, deadline_);
  const auto seconds_left = [&] { return context.cancelled ? 0 : end - context.clock.now(); };
  const bool proposes = search_.incumbent.score().is_feasible();
  return learner.best_action(proposes ? search_.incumbent.step(0) : std::span<const double>(),
                             std::cref(seconds_left));
}

void ClosedLoop::finish() {
  if (std::exchange(has_begun_, false)) {
    actor_ = choose_actor();
    graph_share_ = actor_ == Actor::Graph || solution_.expanded > kClosedLoop.nearly_closed
                       ? kClosedLoop.graph_share
                       : std::max(graph_share_ / 2, kClosedLoop.least_graph_share);
    const bool has_reals = std::ranges::count(search_.task.slots(), ValueKind::Real, &PlanSlot::kind) > 0;
    const double least = has_reals ? kClosedLoop.least_real_share : kClosedLoop.least_share;
    share_ = actor_ == Actor::Plan ? std::max(share_ * kClosedLoop.share_decay, least) : kClosedLoop.share;
  } else if (actor_ != Actor::Plan) {
    // With no time to search, what acted last acts again, from what it knows.
    set_root();
    if (graph_ && actor_ == Actor::Graph) {
      solution_ = graph_->improve(root_, [] { return 0.0; }, kGraph.least_seconds);
      actor_ = solution_.action >= 0 ? Actor::Graph : Actor::Plan;
    }
  }
  if (actor_ == Actor::Graph) {
    std::ranges::copy(model_.actions.row(solution_.action), parameters_.begin());
    search_.solved_value = solution_.score.value;
  } else if (learner_ && actor_ == Actor::Values) {
    std::ranges::copy(best_learned_action(*learner_), parameters_.begin());
    search_.solved_value = tested_.episodes > 0 ? tested_.score().value : search_.incumbent.value();
  } else {
    search_.solved_value.reset();
  }
  rollout_seconds_ = 0;
}

std::span<const double> ClosedLoop::act(int /*steps*/, std::span<const double> /*state*/) {
  return actor_ == Actor::Plan ? std::span<const double>() : parameters_;
}

const char* ClosedLoop::method() const {
  constexpr std::array<const char*, 3> kNames{nullptr, "graph-search", "learned-value"};
  return kNames[static_cast<int>(actor_)];
}

} // namespace gradplan
