#include "planner/population/plan_population.hpp"

#include "core/trace_range.hpp"
#include "planner/population/search_spaces.hpp"
#include "planner/population/training_jobs.hpp"

#include <algorithm>
#include <utility>

namespace gradplan {
namespace {

static_assert(kSamples.plan_challengers <= kernel::Standings::kBest);

kernel::PopulationTraits traits_of(const Setup& setup, const TrainingJob& job) {
  return {.rules = kPlanSelection,
          .rate_factor = spaces::kRateFactor,
          .hurried_rate = setup.is_short_of_time ? kFit.rate : 0,
          .hurried_bool_step = kFit.bool_step,
          .bonus_chance = setup.explores ? kExploration.chance : 0,
          .most_bonus = kExploration.most_for_plans,
          .are_scenarios = setup.is_hindsight() ? 1 : 0,
          .keeps_discount = setup.options.budget.epochs || job.has_risk() ? 1 : 0,
          .needs_gradient = setup.stochastic ? 0 : 1};
}

} // namespace

PlanPopulation::PlanPopulation(Search& search, std::unique_ptr<Trainer> trainer)
    : Population(search, std::move(trainer)), task_(search.task),
      edits_(task_, trainer_, search.start, setup_.options.learning_rate),
      selection_(task_, edits_, size_, traits_of(setup_, trainer_->job()), spaces::kPlans),
      steps_(task_.slots().size() * setup_.look_ahead) {}

std::span<const double> PlanPopulation::policy(int plan) {
  const std::span<double> steps = steps_.all().first(std::size_t{1} * setup_.actions * search_.start.horizon);
  edits_.read(plan, steps);
  return steps;
}

void PlanPopulation::challenge(int plan) {
  search_.incumbent.write_challenger([&](TiledArray& plans, int row) { edits_.read(plan, plans, row); });
}

void PlanPopulation::reset(bool lazily) {
  run(kernel::Selection::RestartAll);
  reward_scale_ = 0;
  if (!lazily) {
    edits_.flush();
  }
}

void PlanPopulation::seed(std::span<const double> steps) {
  edits_.write(setup_.is_hindsight() ? Rows{0, size_} : Rows{0, (size_ + 1) / 2, 2}, steps);
}

std::vector<std::int64_t> PlanPopulation::parameter_slots() const {
  std::vector<std::int64_t> slots;
  for (int step = 0; step < search_.start.horizon; ++step) {
    for (int action = 0; action < setup_.actions; ++action) {
      slots.push_back(trainer_->job().slot_of(step) + action);
    }
  }
  return slots;
}

void PlanPopulation::seed_optimizer(const OptimizerState& state) {
  const std::vector<std::int64_t> slots = parameter_slots();
  for (int plan = 0; plan < size_; plan += 2) {
    trainer_->restore_optimizer(plan, slots, state);
  }
}

void PlanPopulation::take_over(PlanPopulation& other) {
  other.edits_.flush();
  edits_.take_over(*other.trainer_);
  selection_.take_over(other.selection_);
  reward_scale_ = other.reward_scale_;
  // A plan outside bounds that have moved would be evaluated as it is never executed.
  if (trainer_->job().lower != other.trainer_->job().lower ||
      trainer_->job().upper != other.trainer_->job().upper) {
    edits_.clamp();
  }
}

void PlanPopulation::take_in(PlanPopulation& other) {
  std::span<const int> best = other.selection_.ranked_plans();
  best = best.first(std::min<std::size_t>(size_, best.size()));
  for (int row = 0; row < std::ssize(best); ++row) {
    edits_.write({row}, other.policy(best[row]));
  }
  selection_.take_members(other.selection_, best);
  unset_values_ = kernel::Selection::SetAllValues;
}

void PlanPopulation::shift() {
  edits_.shift();
  // Scenarios must agree on their new first step.
  const TrainingJob& job = trainer_->job();
  TiledArray& parameters = trainer_->parameters();
  for (std::int64_t slot = job.slot_of(0); job.tied && slot < job.slot_of(1); ++slot) {
    double mean = 0;
    for (int plan = 0; plan < size_; ++plan) {
      mean += parameters.get(plan, slot) / size_;
    }
    for (int plan = 0; plan < size_; ++plan) {
      parameters.set(plan, slot, mean);
    }
  }
}

void PlanPopulation::adopt(std::span<const double> steps) {
  if (restarts_.is_behind()) {
    return;
  }
  edits_.give(steps);
  run(kernel::Selection::ReplaceLast);
  edits_.flush();
}

void PlanPopulation::prepare_multipliers() {
  if (task_.multipliers() > 0 && !has_multipliers() && !constrained_trainer_) {
    std::unique_ptr<Trainer> trainer = Trainer::make(trainer_->devices(), plan_job(task_, setup_, true));
    trainer->load();
    constrained_trainer_ = std::move(trainer);
  }
}

void PlanPopulation::add_multipliers(Pacer& pacer) {
  if (has_multipliers() || task_.multipliers() == 0 || pacer.is_over()) {
    return;
  }
  const double seconds = search_.context.clock.seconds_of([&] { prepare_multipliers(); });
  search_.state.late_compile_seconds += seconds;
  pacer.exclude(seconds);
  const std::unique_ptr<Trainer> before = std::exchange(trainer_, std::move(constrained_trainer_));
  edits_.take_actions(*before);
  unset_values_ = kernel::Selection::SetAllValues;
  pacer.note_progress();
}

void PlanPopulation::begin(Pacer& pacer) {
  edits_.flush();
  if (setup_.is_hindsight()) {
    add_multipliers(pacer); // Scenarios are not evaluated, so a broken constraint would go unseen.
  } else if (trainer_->job().has_risk()) {
    score(shape_round(setup_, {}, 1).evaluation_samples, search_.state.noise);
  }
}

/// The plans that were dropped come back, as losers for the next budget to replace.
void PlanPopulation::finish() {
  size_ *= std::exchange(pooled_, 1);
  if (std::exchange(restarts_, {}).is_behind()) {
    seed(search_.incumbent.policy(search_.start.horizon));
  }
}

std::span<const int> PlanPopulation::evaluate(int samples) {
  const TraceRange range("evaluate");
  score(samples * pooled_, ++search_.state.noise);
  return std::span(selection_.standings().best).first(std::min(size_, kernel::Standings::kBest));
}

/// Ranks the plans, and tells a risk objective and the multipliers how large returns are.
void PlanPopulation::score(int samples, unsigned noise) {
  const EvaluationRequest request{search_.start, size_, samples, noise};
  // A trainer on a GPU may have its evaluator on the CPU.
  const kernel::Standings& standings =
      edits_.round().is_on_gpu() && search_.evaluator.round().is_on_gpu()
          ? selection_.rank(
                search_.evaluator.score_for_round(trainer_->store(ParameterStore::kPolicy), request), size_)
          : selection_.rank(trainer_->evaluate(search_.evaluator, request));
  if (reward_scale_ == 0 || !has_multipliers()) {
    set_reward_scale(standings.highest);
  }
  if (trainer_->job().has_risk()) {
    run(kernel::Selection::SetRiskLevels);
    edits_.flush();
  }
}

void PlanPopulation::apply(double annealing) {
  const TraceRange range("set rates");
  if (std::exchange(annealing_, annealing) != annealing && !setup_.options.learning_rate) {
    unset_values_ = kernel::Selection::SetAllValues;
  }
  if (unset_values_) {
    run(*unset_values_);
    unset_values_.reset();
  }
  edits_.flush();
}

} // namespace gradplan
