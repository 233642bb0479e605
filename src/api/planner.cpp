#include "compiler/programs/episode.hpp"
#include "planner/episodes.hpp"
#include "planner/executor.hpp"
#include "planner/search.hpp"
#include "runtime/clock.hpp"
#include "runtime/reference/interpreter.hpp"

#include <gradplan/error.hpp>
#include <gradplan/planner.hpp>

#include <algorithm>

namespace gradplan {

struct Planner::Impl {
  Impl(const Model& model, const PlanOptions& options)
      : task(checked_model(model), !options.ignore_invariants), setup(task, options),
        executor(task, stream_seed(options.execution.seed, Stream::Choices)), search(task, setup, cancelled),
        state(encode_start(task.dynamics(), task.model().initial_state)) {}

  void begin(int step, std::span<const double> from) {
    search.begin(step, from, setup.is_online() && step > 0 && step == planned_step + 1);
    planned_step = step;
    improved = false;
    statistics.epochs = step == 0 ? 0 : statistics.epochs;
  }

  Progress improve(const Budget& budget) {
    const Progress progress = search.improve(budget);
    statistics.epochs += progress.epochs;
    statistics.optimize_seconds += progress.seconds;
    improved = true;
    return progress;
  }

  std::atomic<bool> cancelled = false;
  Task task;
  Setup setup;
  Executor executor;
  Search search;
  PlanStatistics statistics;
  std::vector<double> state;
  /// The step that the plans start at, or -1.
  int planned_step = -1;
  bool improved = false;
  bool acted = false;
};

Planner::Planner(const Model& model, const PlanOptions& options) {
  const double seconds = seconds_of([&] { impl_ = std::make_unique<Impl>(model, options); });
  impl_->statistics = {impl_->search.device(), impl_->setup.plans, impl_->setup.samples, 0, seconds};
  if (options.mode == Mode::Hindsight) {
    // Scenarios train as plans, but are samples of one decision.
    std::swap(impl_->statistics.plans, impl_->statistics.samples);
  }
  const CheckedModel& checked = impl_->task.model();
  if (!options.ignore_invariants && !checked.invariants.empty()) {
    if (const std::optional<Span> place = Interpreter(checked).broken_invariant(checked.initial_state)) {
      impl_->setup.warn(checked.quote(*place, "warning: the initial state breaks this invariant"));
    }
  }
}

Planner::Planner(Planner&& other) noexcept = default;
Planner& Planner::operator=(Planner&& other) noexcept = default;
Planner::~Planner() = default;

Progress Planner::improve(const Budget& budget) {
  check_budget(budget);
  if (impl_->planned_step < 0) {
    impl_->begin(0, impl_->task.model().initial_state);
  }
  return impl_->improve(budget);
}

std::span<const double> Planner::act(int step, std::span<const double> state) {
  Impl& self = *impl_;
  const Setup& setup = self.setup;
  check_values(self.task.model(), self.task.dynamics().state_encoding, state, "state");
  if (step < 0 || step >= setup.horizon) {
    throw Error(Error::Kind::Usage, "step " + std::to_string(step) + " is outside the horizon of " +
                                        std::to_string(setup.horizon));
  }
  // What `improve` found before the first action is kept if the episode starts where it assumed.
  const bool prepared = !self.acted && step == 0 && self.planned_step == 0 &&
                        std::ranges::equal(state, self.task.model().initial_state);
  if (setup.is_online() ? !prepared : self.planned_step < 0) {
    self.begin(setup.is_online() ? step : 0,
               setup.is_online() || step == 0 ? state : self.task.model().initial_state);
  }
  if (setup.is_online() || !self.improved) {
    self.improve(setup.options.budget);
  }
  self.acted = true;
  encode_start(self.task.dynamics(), state, self.state);
  return self.executor.act(self.state, self.search.step(setup.is_online() ? 0 : step), step);
}

Evaluation Planner::evaluate(const EvaluationOptions& options) {
  Impl& self = *impl_;
  const Setup& setup = self.setup;
  const bool several = self.task.is_stochastic() && !setup.is_online();
  const EpisodeOptions episodes{
      setup.horizon, resolve_episodes(self.task.dynamics(), several, setup.horizon, options.episodes),
      options.trajectory_limit, stream_seed(setup.options.execution.seed, Stream::Scoring),
      self.search.device() == DeviceKind::Reference};
  const PlanStatistics before = statistics();
  Evaluation evaluation;
  const double seconds = seconds_of([&] {
    evaluation = play_episodes(self.task.model(), self.task.dynamics(), std::bind_front(&Planner::act, this),
                               episodes);
  });
  const PlanStatistics after = statistics();
  self.statistics.evaluate_seconds += seconds - (after.optimize_seconds - before.optimize_seconds) -
                                      (after.compile_seconds - before.compile_seconds);
  return evaluation;
}

void Planner::cancel() noexcept {
  impl_->cancelled = true;
}

PlanStatistics Planner::statistics() const {
  PlanStatistics result = impl_->statistics;
  result.compile_seconds += impl_->search.late_compile_seconds();
  return result;
}

} // namespace gradplan
