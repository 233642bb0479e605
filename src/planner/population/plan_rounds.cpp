// How a population of plans ends a round: the selections that it runs, and when it starts afresh.

#include "core/trace_range.hpp"
#include "planner/population/nan_origin.hpp"
#include "planner/population/plan_population.hpp"
#include "planner/population/training_jobs.hpp"

#include <algorithm>
#include <utility>

namespace gradplan {

using enum kernel::Selection;

void PlanPopulation::run(kernel::Selection selection) {
  kernel::SelectArguments arguments{};
  arguments.selection = selection;
  arguments.plans = size_;
  arguments.horizon = search_.start.horizon;
  // How often values are set depends on the clock, so that must take no random number.
  arguments.seed = selection == SetChangedValues || selection == SetAllValues ? 0 : random_.seed();
  arguments.bar = search_.incumbent.score();
  arguments.widening = restarts_.widening();
  arguments.annealing = annealing_;
  arguments.reward_scale = reward_scale_ > 0 ? reward_scale_ : 1;
  arguments.discount = search_.start.discount;
  selection_.select(arguments);
  unset_values_ = unset_values_.value_or(SetChangedValues);
}

void PlanPopulation::warn_of_nan(int plan, const Score& score) {
  const Program step = score.is_number() ? plan_job(task_, setup_).step : task_.exact_step();
  const CheckedModel& model = task_.model();
  const std::optional<Span> origin = nan_origin(step, search_.start, policy(plan), setup_.actions);
  setup_.warn(
      model.quote(origin.value_or(model[model.reward].span),
                  std::string("warning: some plans were restarted because ") +
                      (origin ? "this was not finite under them" : "this reward's gradient overflowed")));
}

/// Many plans help to find a good optimum early on, and many samples help to converge to it.
bool PlanPopulation::should_halve(const Pacer& pacer) const {
  const double fewest = kBatch.plans;
  const double since_start = (pacer.spent() - restarts_.started_at()) / (1 - restarts_.started_at());
  const double share = std::min(since_start / kFill.pooled_by, 1.0);
  return setup_.can_widen() && !setup_.is_online() && trainer_->can_pool() && size_ % 2 == 0 &&
         size_ / 2.0 >= setup_.members * std::pow(fewest / setup_.members, share) - 0.5;
}

void PlanPopulation::start_afresh() {
  size_ *= std::exchange(pooled_, 1); // The plans that were dropped come back.
  run(RestartAll);
  edits_.flush();
}

bool PlanPopulation::restart() {
  restarts_.restart(search_.incumbent.score(), 0);
  start_afresh();
  return true;
}

void PlanPopulation::restart_if_stalled(const Score& leader, const Pacer& pacer) {
  const RestartSchedule::Step step = restarts_.after_round(leader, search_.incumbent.score(), pacer.spent(),
                                                           pacer.round().evaluation_samples * pooled_);
  if (step == RestartSchedule::Step::Restart) {
    start_afresh();
  } else if (step == RestartSchedule::Step::Return) {
    seed(search_.incumbent.policy(search_.start.horizon));
  }
}

void PlanPopulation::select(const RoundResult& result, Pacer& pacer) {
  const TraceRange range("select");
  const kernel::Standings& standings = selection_.standings();
  const bool selects = pacer.round().selects;
  // An unstable plant overflows under most plans, which is no news once a solver has one that holds it.
  if (standings.faulty >= 0 && !search_.solved_value && !std::exchange(search_.state.warned_of_nan, true)) {
    warn_of_nan(standings.faulty, standings.faulty_score);
  }
  // The best plan exploits f32 rounding. Replace its copies, or they keep outranking the incumbent.
  if (selects && result.comparison.overfitted) {
    edits_.give(search_.incumbent.policy(search_.start.horizon));
    run(ReplaceAboveBar);
  }
  const bool halves = selects && should_halve(pacer);
  if (selects) {
    run(halves ? Halve : ReplaceLosers);
  }
  if (halves) {
    size_ /= 2;
    pooled_ *= 2;
  }
  run(selects && !halves ? RestartFaultyAndOld : RestartFaulty);
  edits_.flush();
  if (selects && !setup_.is_online() && std::isfinite(pacer.seconds_left())) {
    restart_if_stalled(standings.leader, pacer);
  } else if (selects) {
    restarts_.catch_up(standings.leader, search_.incumbent.score());
  }
  // Most constraints never bind. Multipliers are compiled in once the plan with the highest return breaks
  // one.
  if (standings.highest.is_number() && !standings.highest.is_feasible()) {
    add_multipliers(pacer);
  }
}

} // namespace gradplan
