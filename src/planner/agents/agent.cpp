#include "planner/agents/agent.hpp"

#include "compiler/model/non_fluents.hpp"
#include "parser/limits.hpp"
#include "placement/placement.hpp"
#include "placement/sharding.hpp"
#include "planner/execution/precision.hpp"
#include "runtime/reference/interpreter.hpp"

#include <algorithm>

namespace gradplan {
namespace {

/// Ranks cannot leave their devices alone.
bool may_fall_back(const Error& failure, const Execution& execution, const PlannerContext& context) {
  const DeviceKind named = named_device(execution);
  return failure.kind() == Error::Kind::Resource && !spans_ranks(execution) &&
         (named == DeviceKind::Auto || (named == DeviceKind::Gpu && context.gpu_is_optional));
}

/// Calls `move` with the options for the CPU, and says whether that worked.
template <class Move> bool fall_back(PlanOptions options, const Error& failure, const Move& move) {
  options.execution.device = DeviceKind::Cpu;
  options.execution.gpus.clear();
  options.execution.gpu_count = 0;
  try {
    move(options);
  } catch (const Error&) {
    return false; // The first failure is the one to report.
  }
  warn(options.execution,
       std::string("warning: planning goes on on the CPU, because the GPU failed: ") + failure.what());
  return true;
}

Model with_room_for_forecasts(const Model& model, const PlanOptions& options) {
  return with_own_series(
      model, std::clamp(std::max({options.horizon, options.look_ahead, model.horizon().value_or(0)}), 0,
                        limits::horizon));
}

template <class Argument>
void flag_failures(std::function<void(Argument)>& callback,
                   const std::shared_ptr<std::atomic<bool>>& failed) {
  if (callback) {
    callback = [inner = std::move(callback), failed](Argument argument) {
      try {
        inner(std::forward<Argument>(argument));
      } catch (const Error&) {
        *failed = true;
        throw;
      }
    };
  }
}

} // namespace

Agent::Agent(const Model& model, PlanOptions options, PlannerContext context)
    : model_(with_room_for_forecasts(model, options)), options_(std::move(options)),
      context_(std::move(context)) {
  flag_failures(options_.on_progress, callback_failed_);
  flag_failures(options_.on_checkpoint, callback_failed_);
}

std::shared_ptr<const Task> Agent::first_task() {
  std::shared_ptr<const Task> task = make_task(model_, options_);
  options_.execution.precision = choose_precision(*task, options_.execution);
  return task;
}

bool Agent::leave_gpu(const Error& failure) {
  return !callback_failed_->exchange(false) && trainer().backend().kind != DeviceKind::Cpu &&
         may_fall_back(failure, options_.execution, context_) &&
         fall_back(options_, failure, [&](const PlanOptions& options) {
           statistics_.compile_seconds += context_.clock.seconds_of([&] { rebuild(options); });
           options_ = options;
         });
}

StartGpu Agent::gpu_starter() {
  return [this](const GpuJoin& join) {
    if (join.delay > 0) {
      late_start_ = join;
    } else if (!gpu_start_) {
      late_start_.reset();
      start_gpu(join);
    }
  };
}

void Agent::start_gpu(const GpuJoin& join) {
  PlanOptions on_gpu = options_;
  on_gpu.execution.device = DeviceKind::Gpu;
  gpu_start_ = std::make_unique<GpuStart>(preparer(on_gpu), join, context_.why_no_gpu);
}

void Agent::compare_with_gpu() {
  if (trainer().backend().kind != DeviceKind::Cpu) {
    gpu_start_.reset();
    late_start_.reset();
  } else if (gpu_start_) {
    gpu_start_->compare_with(search());
  }
}

void Agent::warn_if_series_end(std::int64_t steps) {
  const CheckedModel& model = task().model();
  for (int column = 0; options_.execution.on_warning && model.series && column < model.series->columns();
       ++column) {
    if (model.series->end(column).value_or(steps) < steps &&
        !warned_of_series_.contains(model.series->index(column))) {
      warned_of_series_.insert(model.series->index(column));
      setup().warn(describe_early_end(model, column, steps));
    }
  }
}

void Agent::forecast(int step, std::size_t index, std::span<const double> values) {
  set_forecast(task().model(), step, index, values);
  note_forecast();
  if (!setup().is_online()) {
    warn_if_series_end(setup().horizon);
  }
}

void Agent::update(const Model& model) {
  const Model own = with_room_for_forecasts(model, options_);
  if (const auto& series = checked_model(own)->series; series && options_.receding) {
    series->set_origin(search().state.step);
  }
  statistics_.compile_seconds += context_.clock.seconds_of([&] { take_model(own); });
  model_ = own;
  improved_ = false;
  // Moving to new non-fluents takes as long as an update, and no deadline counts the time here.
  statistics_.compile_seconds += move_between_decisions();
}

double Agent::move_between_decisions() {
  const bool moves = gpu_start_ && setup().is_online() && gpu_start_->is_ready();
  return moves ? context_.clock.seconds_of([&] { move_to_gpu(); }) : 0;
}

void Agent::move_to_gpu() {
  const std::unique_ptr<GpuStart> start = std::move(gpu_start_);
  try {
    task_before_move_ = shared_task();
    start->adopt();
    options_.execution.device = DeviceKind::Gpu;
    context_.gpu_is_optional = true;
  } catch (const Error& error) {
    note_staying_on_cpu(options_.execution, error.what());
  }
}

void Agent::watch_for_gpu() {
  if (late_start_ && !gpu_start_) {
    try {
      start_gpu(*late_start_);
      compare_with_gpu();
    } catch (const Error&) {
      late_start_.reset(); // With no room for a thread there is none for a GPU's libraries.
    }
  }
  context_.interrupted = gpu_start_ ? &gpu_start_->is_ready() : nullptr;
}

void Agent::stop_watching_for_gpu() {
  context_.interrupted = nullptr;
  if (gpu_start_ && gpu_start_->withdraw()) {
    gpu_start_.reset();
  } else if (gpu_start_) {
    late_start_.reset();
  }
}

std::optional<Progress> Agent::search_until_move(const Budget& budget) {
  const double start = context_.clock.now();
  const bool can_move = !setup().is_online() && !budget.epochs;
  Progress done;
  try {
    if (can_move) {
      watch_for_gpu();
    }
    done = search_for(budget);
    stop_watching_for_gpu();
    if (!can_move || !gpu_start_ || !gpu_start_->is_ready() || context_.cancelled ||
        search().last_status() != Status::Budget || done.spent > kFill.latest_move) {
      return done;
    }
    move_to_gpu();
    done.seconds = context_.earlier.seconds + context_.clock.now() - start;
  } catch (const Error& error) {
    stop_watching_for_gpu();
    done = search().last_progress();
    done.seconds = context_.earlier.seconds + context_.clock.now() - start;
    if (!leave_gpu(error)) {
      throw;
    }
  } catch (...) {
    stop_watching_for_gpu();
    throw;
  }
  context_.earlier = done;
  return std::nullopt;
}

Progress Agent::search_on_any_device(const Budget& budget) {
  context_.earlier = {};
  std::optional<Progress> progress;
  while (!progress) {
    Budget rest = budget;
    if (rest.epochs) {
      *rest.epochs -= context_.earlier.epochs;
    }
    if (rest.seconds) {
      *rest.seconds -= std::min(context_.earlier.seconds, *rest.seconds);
    }
    progress = search_until_move(rest);
  }
  if (gpu_start_ && gpu_start_->has_given_up()) {
    if (const std::unique_ptr<GpuStart> start = std::move(gpu_start_); !start->failure().empty()) {
      note_staying_on_cpu(options_.execution, start->failure());
    }
  }
  return *progress;
}

Progress Agent::spend(const Budget& budget) {
  Progress progress;
  checkpointed_epochs_ = 0;
  *callback_failed_ = false;
  try {
    progress = search_on_any_device(budget);
  } catch (const std::exception&) {
    if (takes_checkpoints() && search().last_progress().epochs > checkpointed_epochs_) {
      options_.on_checkpoint(make_policy(model_, policy()));
    }
    throw;
  }
  const Outcome latest = outcome();
  last_status_ = latest.status;
  if (!setup().is_online() || statistics_.epochs == 0 ||
      std::pair(latest.status, latest.residual) >= std::pair(outcome_.status, outcome_.residual)) {
    outcome_ = latest;
  }
  statistics_.epochs += progress.epochs;
  statistics_.optimize_seconds += progress.seconds;
  improved_ = true;
  if (takes_checkpoints()) {
    PolicyData last;
    with_fallback(
        [&] { last = context_.cancelled && progress.epochs > 0 ? resumable_policy(false) : policy(); });
    options_.on_checkpoint(make_policy(model_, std::move(last)));
  }
  return progress;
}

std::function<void()> Agent::checkpoint_taker() {
  if (!takes_checkpoints()) {
    return nullptr;
  }
  return [this] {
    checkpointed_epochs_ = search().last_progress().epochs;
    options_.on_checkpoint(make_policy(model_, resumable_policy(true)));
  };
}

Agent::Outcome Agent::outcome() const {
  return {search().last_status(), search().method(),
          setup().actions == 0 ? std::optional(0.0) : std::nullopt};
}

void Agent::warn_of_action(const Executor& executor, int step) {
  if (const int broken = executor.broken_invariant();
      broken >= 0 && options_.execution.on_warning && named_invariants_.insert(broken).second) {
    setup().warn(task().model().quote(task().dynamics().invariants[broken].span,
                                      "warning: the action of step " + std::to_string(step) +
                                          " does not keep this invariant"));
  }
  if (executor.inexact_equality() && !std::exchange(warned_of_equality_, true)) {
    setup().warn(task().model().quote(
        executor.inexact_equality().value_or(Span()),
        "warning: no nearby numbers meet this equality exactly, so it holds within 1e-9"));
  }
}

PlanStatistics Agent::statistics() const {
  PlanStatistics result = statistics_;
  result.device = trainer().backend().kind;
  result.shares = trainer().shares();
  result.status = outcome_.status;
  result.method = outcome_.method;
  result.residual = outcome_.residual;
  result.precision = trainer().backend().f64 ? Precision::F64 : Precision::F32;
  // Scenarios train as plans, but are samples of one decision.
  result.plans = setup().is_hindsight() ? setup().samples : setup().members;
  result.samples = setup().is_hindsight() ? setup().members : setup().samples;
  result.compile_seconds += search().state.late_compile_seconds;
  result.rollout_steps = search().state.rollout_steps;
  result.evaluated_steps = search().state.evaluated_steps;
  return result;
}

std::unique_ptr<Agent> make_placed_agent(const Model& model, const PlanOptions& options,
                                         const PlannerContext& context) {
  const auto make = std::array{make_plan_agent, make_network_agent, make_value_agent}.at(
      static_cast<int>(trained_kind(options)));
  std::unique_ptr<Agent> agent;
  try {
    agent = make(model, options, context);
  } catch (const Error& error) {
    if (!may_fall_back(error, options.execution, context) || !context.why_no_gpu().empty() ||
        !fall_back(options, error,
                   [&](const PlanOptions& on_cpu) { agent = make(model, on_cpu, context); })) {
      throw;
    }
  }
  agent->compare_with_gpu();
  return agent;
}

std::unique_ptr<Agent> make_agent(const Model& model, const PlanOptions& options,
                                  const PlannerContext& context) {
  std::unique_ptr<Agent> agent = make_placed_agent(model, options, context);
  if (options.start && !agent->uses_start()) {
    agent->setup().warn(
        "warning: the value function is not used, since this problem, device or options allow only plans");
  }
  agent->warn_if_series_end(options.receding ? 0 : agent->setup().horizon);
  const CheckedModel& checked = agent->task().model();
  if (!options.ignore_invariants && !checked.invariants.empty()) {
    if (const std::optional<Span> place = Interpreter(checked).broken_invariant(checked.initial_state)) {
      agent->setup().warn(checked.quote(*place, "warning: the initial state breaks this invariant"));
    }
  }
  if (!checked.terminations.empty()) {
    Interpreter interpreter(checked);
    const std::optional<Span> place = interpreter.met_termination(checked.initial_state, 0);
    if (place && !interpreter.drew()) {
      agent->setup().warn(checked.quote(
          *place, "warning: the initial state meets this termination, so episodes take no step"));
    }
  }
  return agent;
}

} // namespace gradplan
