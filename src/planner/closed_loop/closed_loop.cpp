#include "planner/closed_loop/closed_loop.hpp"

#include "planner/closed_loop/constants.hpp"

#include <algorithm>
#include <utility>
#include <cstdio>

namespace gradplan {
namespace {

bool is_real(const PlanSlot& slot) {
  return slot.kind == ValueKind::Real;
}

/// About what a window of the learner's takes, before one has been timed.
double likely_window_seconds(const DecisionStep& transition, int rows) {
  return kLearner.window * (kClosedLoop.work_seconds * rows * work(transition.expected) + kClosedLoop.state_seconds * transition.size());
}

} // namespace

std::unique_ptr<ClosedLoop> ClosedLoop::make(Search& search, const Backend& host) {
  const Setup& setup = search.setup;
  const Task& task = search.task;
  const double seconds = setup.options.budget.seconds.value_or(kOnlineCapSeconds);
  if (!setup.is_online() || !setup.chooses_method() || setup.options.budget.epochs || host.kind != DeviceKind::Cpu ||
      !(setup.stochastic || setup.discrete) || std::ranges::any_of(task.slots(), is_real) ||
      setup.actions > kClosedLoop.most_parameters || kClosedLoop.work_seconds * work(task.exact_step()) * setup.actions > seconds / kLearner.window) {
    return nullptr;
  }
  DecisionStep transition = make_decision_step(task);
  // Its steps are in f32.
  if (transition.size() == 0 || (host.f64 && std::ranges::count(transition.is_flag, 0) > 0)) {
    return nullptr;
  }
  Backend cpu = host;
  cpu.f64 = false;
  return std::make_unique<ClosedLoop>(search, cpu, std::move(transition), ActionSet(task));
}

ClosedLoop::ClosedLoop(Search& search, const Backend& cpu, DecisionStep transition, ActionSet actions)
    : search_(search), model_(search.task, std::move(transition), std::move(actions), cpu),
      most_steps_(std::min(search.setup.look_ahead, ValueNetwork::kMostSteps)), graph_share_(kClosedLoop.graph_share),
      share_(kClosedLoop.first_share), window_seconds_(likely_window_seconds(model_.transition, model_.actions.listed())),
      parameters_(model_.actions.parameters()) {
  const Setup& setup = search.setup;
  if (model_.actions.is_complete()) {
    graph_.emplace(model_, setup.has_belief ? &search.task : nullptr, cpu, most_steps_);
  }
  if (setup.stochastic) {
    learner_.emplace(model_, cpu.device->info().processors, stream_seed(setup.options.execution.seed, Stream::Choices) + 2ULL);
  }
}

void ClosedLoop::continue_from(const ClosedLoop& other) {
  if (learner_ && other.learner_ && model_.transition.slots == other.model_.transition.slots) {
    model_.origin = other.model_.origin;
    model_.units = other.model_.units;
    learner_->continue_from(*other.learner_);
  }
}

void ClosedLoop::set_root() {
  const Start& start = search_.start;
  const Setup& setup = search_.setup;
  const int steps = setup.options.receding ? most_steps_ : std::clamp(setup.horizon - search_.state.step, 1, most_steps_);
  root_ = start.particles.empty() ? Root{start.state, 1, steps} : Root{start.particles, start.particle_count(), steps};
}

void ClosedLoop::search_graph(const Pacer& pacer, double seconds) {
  const double end = pacer.seconds() + seconds;
  const auto seconds_left = [&] { return pacer.is_cancelled() ? 0 : end - pacer.seconds(); };
  solution_ = graph_->improve(root_, std::cref(seconds_left), kClosedLoop.graph_share * pacer.seconds_to_cap());
}

void ClosedLoop::learn(const Pacer& pacer, double end) {
  const int windows = (root_.steps + kLearner.window - 1) / kLearner.window;
  const double one_test = windows * window_seconds_;
  const double seconds = end - pacer.seconds();
  if (2 * one_test > seconds) {
    window_seconds_ *= kDeadline.cost_decay;
    return;
  }
  const auto episodes = static_cast<int>(std::clamp<double>(KNOB(TESTSHARE, 0.12) * seconds / one_test, 1, kClosedLoop.most_test_episodes));
  const bool has_deadline = std::isfinite(pacer.seconds_left());
  learner_->begin(root_);
  for (int window = 0; !pacer.is_cancelled() && pacer.seconds() + window_seconds_ + episodes * one_test * 0.7 < end &&
                       (has_deadline || window < kClosedLoop.windows);
       ++window) {
    const double start = pacer.seconds();
    learner_->train();
    window_seconds_ += kClosedLoop.timing_rate * (pacer.seconds() - start - window_seconds_);
  }
  learner_->begin(root_);
  bool is_tested = false;
  while (!is_tested && !pacer.is_cancelled() && pacer.seconds_to_cap() > 2 * window_seconds_) {
    is_tested = learner_->test(episodes);
  }
  tested_ = is_tested ? learner_->returns().score() : Score();
}

void ClosedLoop::begin(Pacer& pacer) {
  if (pacer.has_fixed_epochs()) {
    return;
  }
  has_begun_ = true;
  solution_ = {};
  tested_ = {};
  set_root();
  const double seconds = pacer.seconds_to_cap();
  const double end = pacer.seconds() + share_ * seconds;
  if (graph_ && KNOB(GRAPH, 1) != 0) {
    search_graph(pacer, graph_share_ * seconds);
    if (solution_.is_closed && solution_.score.broken == 0) {
      pacer.set_solved(graph_->is_exact());
      return;
    }
  }
  if (learner_) {
    learn(pacer, end);
    const double kept = tested_.is_number() && (actor_ == Actor::Values || search_.state.step == 0) ? std::min(KNOB(ROLL, 0.3) * seconds, 0.7 * pacer.seconds_to_cap()) : 0;
    pacer.keep_back(kept);
    rollout_seconds_ = std::isfinite(pacer.seconds_left()) ? kept : std::min(kept, 0.02);
    deadline_ = search_.context.clock.now() + pacer.seconds_to_cap();
  }
}

ClosedLoop::Actor ClosedLoop::choose_actor() {
  if (solution_.is_closed && solution_.score.broken == 0) {
    return Actor::Graph;
  }
  Score best = search_.incumbent.score();
  Actor actor = Actor::Plan;
  if (KNOB(TRACE, 0) != 0) {
    std::fprintf(stderr, "step %d/%d plan %g values %g (%d) graph %g\n", search_.state.step, search_.start.horizon, best.value, tested_.value, learner_ ? learner_->windows() : 0, solution_.score.value);
  }
  if (KNOB(FORCE, 0) != 0) {
    return KNOB(FORCE, 0) == 1 ? Actor::Values : Actor::Plan;
  }
  if (tested_.is_number() && tested_.beats(best)) {
    best = tested_;
    actor = Actor::Values;
  }
  return solution_.action >= 0 && solution_.score.beats(best) ? Actor::Graph : actor;
}

std::span<const float> ClosedLoop::best_learned_action() {
  const PlannerContext& context = search_.context;
  const double end = std::min(context.clock.now() + std::exchange(rollout_seconds_, 0), deadline_);
  const auto seconds_left = [&] { return context.cancelled ? 0 : end - context.clock.now(); };
  const bool is_feasible = search_.incumbent.score().is_feasible() && !search_.setup.has_belief && KNOB(PROPOSE, 1) != 0;
  return learner_->best_action(is_feasible ? search_.incumbent.step(0) : std::span<const double>(), std::cref(seconds_left));
}

void ClosedLoop::finish() {
  if (std::exchange(has_begun_, false)) {
    actor_ = choose_actor();
    graph_share_ = actor_ == Actor::Graph ? kClosedLoop.graph_share : std::max(graph_share_ / 2, kClosedLoop.least_graph_share);
    share_ = actor_ == Actor::Plan ? KNOB(TRAIL, 0.5) : KNOB(LEAD, 0.55);
  } else if (actor_ != Actor::Plan) {
    // With no time to search, what acted last acts again, from what it knows.
    set_root();
    if (actor_ == Actor::Graph) {
      solution_ = graph_->improve(root_, [] { return 0.0; }, kGraph.least_seconds);
      actor_ = solution_.action >= 0 ? Actor::Graph : Actor::Plan;
    }
  }
  if (actor_ != Actor::Plan) {
    std::ranges::copy(actor_ == Actor::Graph ? model_.actions.row(solution_.action) : best_learned_action(), parameters_.begin());
    search_.solved_value = (actor_ == Actor::Graph ? solution_.score : tested_).value;
  }
}

std::span<const double> ClosedLoop::act(int /*steps*/, std::span<const double> /*state*/) {
  return actor_ == Actor::Plan ? std::span<const double>() : parameters_;
}

const char* ClosedLoop::method() const {
  constexpr std::array<const char*, 3> kNames{nullptr, "graph-search", "learned-value"};
  return kNames[static_cast<int>(actor_)];
}

} // namespace gradplan
