#include "planner/population/plan_population.hpp"

#include "core/trace_range.hpp"
#include "engine/round/action_slots.hpp"
#include "planner/population/search_spaces.hpp"
#include "planner/population/training_jobs.hpp"

#include <algorithm>
#include <utility>

namespace gradplan {

PlanPopulation::PlanPopulation(Search& search, std::unique_ptr<Trainer> trainer)
    : Population(search, std::move(trainer), search.setup.members), task_(search.task),
      unbounded_(unbounded_fluents(task_)), members_(size_),
      edits_(task_, trainer_, search.start, setup_.options.learning_rate),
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
  restart_all();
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
  values_ = other.values_;
  members_ = other.members_;
  ranking_ = other.ranking_;
  reward_scale_ = other.reward_scale_;
  for (int plan = 0; plan < size_; ++plan) {
    members_[plan].changed = true;
    std::ranges::copy(other.edits_.rate_factors(plan), edits_.rate_factors(plan).begin());
  }
  // A plan outside bounds that have moved would be evaluated as it is never executed.
  if (trainer_->job().lower != other.trainer_->job().lower ||
      trainer_->job().upper != other.trainer_->job().upper) {
    edits_.clamp();
  }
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
  const auto settled =
      std::find_if(ranking_.rbegin(), ranking_.rend(), [&](int plan) { return !is_explorer(plan); });
  const int plan = settled != ranking_.rend() ? *settled : ranking_.back();
  edits_.write({plan}, steps);
  members_[plan].age = 0;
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
  for (Member& member : members_) {
    member.changed = true;
  }
  pacer.note_progress();
}

void PlanPopulation::begin(Pacer& pacer) {
  edits_.flush();
  if (setup_.is_hindsight()) {
    add_multipliers(pacer); // Scenarios are not evaluated, so a broken constraint would go unseen.
  } else if (trainer_->job().has_risk()) {
    const int samples = shape_round(setup_, {}, 1).evaluation_samples;
    calibrate(trainer_->evaluate(search_.evaluator, {search_.start, size_, samples, search_.state.noise}));
  }
}

/// The plans that were dropped come back, as losers for the next budget to replace.
void PlanPopulation::finish() {
  size_ *= std::exchange(pooled_, 1);
  if (std::exchange(restarts_, {}).is_behind()) {
    seed(search_.incumbent.policy(search_.start.horizon));
  }
}

std::span<const Score> PlanPopulation::evaluate(int samples) {
  const TraceRange range("evaluate");
  return calibrate(trainer_->evaluate(search_.evaluator,
                                      {search_.start, size_, samples * pooled_, ++search_.state.noise}));
}

/// Tells a risk objective and the multipliers how large returns are.
std::span<const Score> PlanPopulation::calibrate(std::span<const Score> scores) {
  if (reward_scale_ == 0 || !has_multipliers()) {
    set_reward_scale(*std::ranges::max_element(scores, {}, &Score::value));
  }
  if (trainer_->job().has_risk()) {
    edits_.set_levels(scores);
  }
  return scores;
}

void PlanPopulation::apply(double annealing) {
  const TraceRange range("set rates");
  const bool annealed = std::exchange(annealing_, annealing) != annealing && !setup_.options.learning_rate;
  const double scale = reward_scale_ > 0 ? reward_scale_ : 1;
  for (int plan = 0; plan < size_; ++plan) {
    if (!std::exchange(members_[plan].changed, false) && !annealed) {
      continue;
    }
    const HyperParameters& values = values_[plan];
    write_settings(spaces::kPlans, values, trainer_->settings(), plan, scale);
    // A risk objective weighs samples by their true return, which a further discount would change.
    const double kept = trainer_->job().has_risk() ? 1 : 1 - values[kernel::GradientDiscount];
    trainer_->settings().set(plan, kernel::Discount, search_.start.discount * kept);
    edits_.set_rates(plan, annealing * values[kernel::Rate],
                     kPlanSelection.multiplier_rate * values[kernel::Penalty] * scale);
  }
  edits_.flush();
}

} // namespace gradplan
