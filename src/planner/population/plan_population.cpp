#include "planner/population/plan_population.hpp"

#include "engine/plan_trainer.hpp"
#include "planner/population/search_spaces.hpp"
#include "planner/population/training_jobs.hpp"
#include "planner/search/plan_steps.hpp"

#include <algorithm>
#include <utility>

namespace gradplan {

PlanPopulation::PlanPopulation(Search& search, std::unique_ptr<Trainer> trainer)
    : Population(search, std::move(trainer), search.setup.members), task_(search.task),
      unbounded_(task_.dynamics().actions.size()), members_(size_, {std::vector<double>(unbounded_.size())}),
      steps_(task_.slots().size() * setup_.look_ahead) {
  for (const PlanSlot& slot : task_.slots()) {
    unbounded_[slot.field] = unbounded_[slot.field] || slot.range() < slot.upper - slot.lower;
  }
  rates_.reserve(task_.slots().size() + task_.multipliers());
}

std::span<const double> PlanPopulation::read(int plan, int horizon) {
  const std::span<double> steps = buffer(horizon);
  for (int step = 0; step < horizon; ++step) {
    trainer_->parameters().read(plan, trainer_->job().slot_of(step),
                                steps.subspan(std::size_t{1} * step * setup_.actions, setup_.actions));
  }
  return steps;
}

void PlanPopulation::write(int plan, std::span<const double> steps) {
  for (int step = 0; !steps.empty(); ++step, steps = steps.subspan(setup_.actions)) {
    trainer_->parameters().write(plan, trainer_->job().slot_of(step), steps.first(setup_.actions));
  }
}

std::span<const double> PlanPopulation::policy(int plan) {
  return read(plan, search_.start.horizon);
}

void PlanPopulation::reset() {
  for (int plan = 0; plan < size_; ++plan) {
    members_[plan].explores_once = false;
    restart(plan);
  }
  reward_scale_ = 0;
}

void PlanPopulation::seed(std::span<const double> steps) {
  for (int plan = 0; plan < size_; plan += setup_.is_hindsight() ? 1 : 2) {
    write(plan, steps);
  }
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
  trainer_->take_over(*other.trainer_);
  values_ = other.values_;
  members_ = other.members_;
  ranking_ = other.ranking_;
  reward_scale_ = other.reward_scale_;
  // The bounds may have moved, and a plan outside them would be evaluated as it is never executed.
  const bool same_bounds = trainer_->job().lower == other.trainer_->job().lower &&
                           trainer_->job().upper == other.trainer_->job().upper;
  for (int plan = 0; plan < size_; ++plan) {
    members_[plan].changed = true;
    if (!same_bounds) {
      read(plan, setup_.look_ahead);
      clamp_steps(task_, steps_);
      write(plan, steps_);
    }
  }
}

void PlanPopulation::shift() {
  shift_plans(*trainer_, search_.start.horizon);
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
  const auto settled =
      std::find_if(ranking_.rbegin(), ranking_.rend(), [&](int plan) { return !is_explorer(plan); });
  const int plan = settled != ranking_.rend() ? *settled : ranking_.back();
  write(plan, steps);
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
  for (int plan = 0; plan < size_; ++plan) {
    const std::span<const double> steps = policy(plan);
    std::swap(trainer_, constrained_trainer_);
    write(plan, steps);
    std::swap(trainer_, constrained_trainer_);
    members_[plan].changed = true;
  }
  trainer_ = std::move(constrained_trainer_);
  pacer.note_progress();
}

void PlanPopulation::begin(Pacer& pacer) {
  if (setup_.is_hindsight()) {
    add_multipliers(pacer); // Scenarios are not evaluated, so a broken constraint would go unseen.
  } else if (trainer_->job().has_risk()) {
    const int samples = shape_round(setup_, {}, 1).evaluation_samples;
    calibrate(trainer_->evaluate(search_.evaluator, {search_.start, size_, samples, search_.state.noise}));
  }
}

std::span<const Score> PlanPopulation::evaluate(int samples) {
  return calibrate(
      trainer_->evaluate(search_.evaluator, {search_.start, size_, samples, ++search_.state.noise}));
}

/// Tells a risk objective and the multipliers how large returns are.
std::span<const Score> PlanPopulation::calibrate(std::span<const Score> scores) {
  if (reward_scale_ == 0 || !has_multipliers()) {
    set_reward_scale(*std::ranges::max_element(scores, {}, &Score::value));
  }
  for (int plan = 0; plan < size_ && trainer_->job().has_risk(); ++plan) {
    if (scores[plan].is_number()) {
      trainer_->parameters().set(plan, 0, scores[plan].level);
      trainer_->settings().set(plan, kernel::Spread, scores[plan].spread);
    }
  }
  return scores;
}

void PlanPopulation::apply(double annealing) {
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
    rates_.assign(trainer_->job().step_slots(),
                  -kPlanSelection.multiplier_rate * (values[kernel::Penalty] * scale));
    std::ranges::transform(task_.slots(), rates_.begin(), [&](const PlanSlot& slot) {
      return setup_.options.learning_rate.value_or(annealing * values[kernel::Rate] *
                                                   members_[plan].rate_factors[slot.field] * slot.range());
    });
    set_rates(*trainer_, plan, rates_);
  }
}

} // namespace gradplan
