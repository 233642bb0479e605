#include "planner/search/search.hpp"

#include "compiler/programs/episode.hpp"
#include "core/trace_range.hpp"

#include <algorithm>
#include <utility>

namespace gradplan {
namespace {

/// Only an offline plan for a deterministic problem is replayed: nothing later corrects its rounding errors.
std::optional<Replay> replay_for(const Task& task, const Setup& setup) {
  return setup.stochastic || setup.is_online() || setup.options.policy != PolicyKind::Plan
             ? std::nullopt
             : std::optional<Replay>(task);
}

} // namespace

Start initial_start(const Task& task, const Setup& setup) {
  return {encode_start(task.dynamics(), task.model().initial_state), setup.look_ahead, task.model().discount};
}

Search::Search(const Task& task, const Setup& setup, const PlannerContext& context, Evaluator& evaluator)
    : task(task), setup(setup), context(context), evaluator(evaluator), start(initial_start(task, setup)),
      state{Random(stream_seed(setup.options.execution.seed, Stream::Choices))},
      incumbent(evaluator, std::max(shape_round(setup, {}, 1).challengers, 1), replay_for(task, setup)) {}

void Search::reserve() {
  const RoundShape round = largest_round(setup, setup.options.budget);
  if (round.evaluates()) {
    evaluator.reserve(round.challengers + 1, round.comparison_samples);
  }
  for (const auto& method : methods_) {
    method->reserve(round);
  }
}

Progress Search::progress(const Pacer& pacer) const {
  const Progress& earlier = context.earlier;
  return {state.step, earlier.epochs + pacer.epochs(), earlier.seconds + pacer.seconds(),
          solved_value.value_or(incumbent.value()), earlier.spent + (1 - earlier.spent) * pacer.spent()};
}

void Search::report(const Pacer& pacer) {
  if (setup.options.on_progress) {
    reported_at_ = pacer.seconds();
    setup.options.on_progress(progress(pacer));
  }
}

void Search::report_if_due(const Pacer& pacer) {
  if (pacer.seconds() > reported_at_ + setup.pacing().report_seconds) {
    report(pacer);
  }
  if (take_checkpoint && pacer.seconds() > checkpointed_at_ + kCheckpointSeconds && pacer.has_spare_time()) {
    last_round_ = pacer.round();
    take_checkpoint();
    checkpointed_at_ = pacer.seconds();
  }
}

Incumbent::Comparison Search::compare(Pacer& pacer, const char* method) {
  const TraceRange range("compare");
  const Incumbent::Comparison comparison = incumbent.compare(
      {.start = start, .samples = pacer.round().comparison_samples, .noise = ++state.noise});
  if (comparison.is_clear_gain) {
    pacer.note_progress();
  }
  state.method = comparison.winner >= 0 ? method : state.method;
  stage_gain_ += comparison.lead;
  return comparison;
}

void Search::run_rounds(Pacer& pacer) {
  while (!pacer.is_over()) {
    pacer.begin_round();
    for (const auto& method : methods_) {
      method->improve(pacer);
    }
    if (context.rounds != nullptr) {
      ++context.rounds->rounds;
    }
    last_progress_ = progress(pacer);
    report(pacer);
  }
}

void Search::run_stage(Pacer& pacer) {
  if (pacer.is_over()) {
    return;
  }
  for (const auto& method : methods_) {
    method->begin(pacer);
  }
  run_rounds(pacer);
  for (int fruitless = 0;
       fruitless < kFruitlessRestarts && pacer.status() == Status::Stalled && !setup.is_online();) {
    if (std::ranges::count_if(methods_, &Method::restart) == 0) {
      break;
    }
    const double before = progress(pacer).best_return;
    const double error =
        kIncumbent.standard_errors * incumbent.score().spread / std::sqrt(pacer.round().comparison_samples);
    pacer.restart_rounds();
    run_rounds(pacer);
    fruitless = progress(pacer).best_return > before + kRestarts.worthwhile * std::abs(before) + error
                    ? 0
                    : fruitless + 1;
  }
}

Progress Search::improve(const Budget& budget, bool warm, double spent_seconds) {
  Pacer pacer(setup, context, budget, state.costs, start.horizon, warm);
  pacer.exclude(-spent_seconds);
  // A budget's own time is already what other devices have left of it.
  pacer.shorten(budget.seconds ? 0 : context.earlier.seconds);
  reported_at_ = checkpointed_at_ = 0;
  last_progress_ = context.earlier;
  const std::int64_t evaluated_before = evaluator.steps();
  Score before;
  do {
    before = incumbent.score();
    stage_gain_ = 0;
    run_stage(pacer);
  } while (pacer.next_stage(before, stage_gain_));

  state.evaluated_steps += evaluator.steps() - evaluated_before;
  last_round_ = pacer.round();
  const Progress last = progress(pacer);
  for (const auto& method : methods_) {
    method->finish();
  }
  last_status_ = pacer.status();
  is_solved_ = pacer.is_solved();
  if (context.earlier.epochs + pacer.epochs() == 0 && budget.seconds > 0 && budget.epochs != 0 &&
      !pacer.is_cancelled() && !pacer.is_solved() && setup.actions > 0) {
    state.costs = {kDeadline.cost_decay * state.costs.epoch, kDeadline.cost_decay * state.costs.evaluation};
    if (!solved_value && setup.options.execution.on_warning && !std::exchange(state.warned_of_time, true)) {
      setup.warn(std::string("warning: the time was too short for even one epoch, so the ") +
                 (setup.is_network() ? "network" : (setup.is_value() ? "value function" : "plan")) +
                 " was not improved");
    }
  }
  // Ending decides between a solver's plan and the incumbent. It also forgets the score of a scenario.
  const Progress result = setup.is_hindsight() ? last : progress(pacer);
  if ((pacer.epochs() > 0 || pacer.is_solved()) && result.best_return != last_progress_.best_return &&
      !setup.is_hindsight()) {
    report(pacer);
  }
  return result;
}

std::span<const double> Search::act(int steps, std::span<const double> encoded) {
  for (const auto& method : methods_) {
    if (const std::span<const double> parameters = method->act(steps, encoded); !parameters.empty()) {
      return parameters;
    }
  }
  return incumbent.step(steps);
}

} // namespace gradplan
