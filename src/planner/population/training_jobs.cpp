#include "planner/population/training_jobs.hpp"

#include "planner/population/exploration.hpp"
#include "planner/search/search.hpp"

namespace gradplan {
namespace {

/// Fixed epochs stay where they begin, so that their result does not depend on the clock.
Mobility mobility_of(const Setup& setup) {
  const Budget& budget = setup.options.budget;
  const double seconds = setup.can_widen() ? budget.seconds.value_or(kFill.usual_seconds) : 0;
  if (budget.epochs || setup.actions == 0 || spans_ranks(setup.options.execution)) {
    return {};
  }
  if (setup.is_online()) {
    return {Mobility::Moves::BetweenDecisions, seconds / kFill.least_decision_epochs, setup.options.receding};
  }
  return {budget.seconds || setup.can_widen() ? Mobility::Moves::WithinBudget : Mobility::Moves::Never,
          seconds / kFill.least_moved_epochs};
}

} // namespace

TrainingJob training_job(const Task& task, const Setup& setup, bool multipliers) {
  const int count = multipliers ? task.multipliers() : 0;
  const TrainingOptions options{setup.options.relax, multipliers || setup.is_network(), multipliers,
                                setup.options.relax && setup.tunes_itself() && !setup.is_hindsight()};
  const std::uint64_t seed = setup.options.execution.seed;
  return {.step = task.training(setup.explores ? with_exploration(options) : options).program,
          .exact_step = task.exact_step(),
          .actions = setup.actions,
          .multipliers = count,
          .members = setup.members,
          .samples = setup.samples,
          .horizon = setup.look_ahead,
          .rule = setup.rule,
          .objective = setup.options.objective,
          .tied = setup.is_hindsight(),
          .has_belief = setup.has_belief,
          .seed = stream_seed(seed, Stream::Training),
          .evaluation_seed = stream_seed(seed, Stream::Evaluation),
          .rounds_on_device = !setup.options.budget.epochs && !setup.is_hindsight()};
}

TrainingJob plan_job(const Task& task, const Setup& setup, bool multipliers) {
  TrainingJob job = training_job(task, setup, multipliers);
  for (const PlanSlot& slot : task.slots()) {
    job.lower.push_back(slot.lower);
    job.upper.push_back(slot.upper);
  }
  job.lower.resize(job.step_slots(), 0);
  job.upper.resize(job.step_slots(), kInfinity);
  return job;
}

PlacementJob placement_job(const Task& task, const Setup& setup, TrainingJob training) {
  const Workload workload = expected_workload(setup);
  return {std::move(training),     initial_start(task, setup), workload, expected_round(setup, workload),
          setup.options.execution, mobility_of(setup)};
}

} // namespace gradplan
