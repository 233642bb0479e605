// Which plans of a population are restarted or replaced, and by what.

#include "planner/population/nan_origin.hpp"
#include "planner/population/plan_population.hpp"
#include "planner/population/search_spaces.hpp"
#include "planner/population/training_jobs.hpp"
#include "planner/search/plan_steps.hpp"

#include <algorithm>
#include <utility>

namespace gradplan {

void PlanPopulation::restart(int plan) {
  Member& member = members_[plan];
  HyperParameters& values = values_[plan] = standard_values(spaces::kPlans);
  const SearchSpace space = spaces::kPlans;
  const std::span<double> steps = buffer(search_.start.horizon);
  // Scenarios must start alike, and train alike.
  const bool is_drawn = plan > 0 && !setup_.is_hindsight();
  draw_values(space.first(is_drawn ? 1 : 0), values, random_);
  const bool hurries = setup_.is_short_of_time && !is_drawn;
  values[kernel::Rate] = hurries ? kFit.rate : values[kernel::Rate];
  const double bool_factor = hurries ? kFit.bool_step / kFit.rate : std::sqrt(0.5 / values[kernel::Rate]);
  for (std::size_t field = 0; field < unbounded_.size(); ++field) {
    // A probability has only to get from one end of its range to the other, so its steps are never small.
    const bool is_bool = task_.dynamics().actions[field]->type == ValueKind::Bool;
    const double usual = is_bool ? bool_factor : spaces::kRateFactor.standard;
    member.rate_factors[field] = is_drawn && unbounded_[field] ? spaces::kRateFactor.draw(random_) : usual;
  }
  if (is_drawn) {
    draw_values(space.subspan(1), values, random_);
    draw_plan(plan, steps);
  } else {
    fill_no_op(task_, steps);
  }
  if (setup_.options.budget.epochs) {
    values[kernel::GradientDiscount] = 0; // Fixed epochs follow the gradient of the true return.
  }
  const TrainingJob& job = trainer_->job();
  if (has_multipliers()) {
    trainer_->parameters().fill(plan, job.slot_of(0), job.slot_of(search_.start.horizon) - job.slot_of(0), 0);
  }
  write(plan, steps);
  trainer_->reset_optimizer(plan);
  member.age = 0;
  member.lifetime =
      static_cast<int>(random_.log_between(kPlanSelection.least_lifetime, kPlanSelection.most_lifetime));
  member.changed = true;
  if (is_explorer(plan) && !job.tied) {
    draw_exploration_bonus(plan, kExploration.most_for_plans);
  }
}

/// Values are held for a random number of steps, which reaches states that independent draws never do.
void PlanPopulation::draw_plan(int plan, std::span<double> steps) {
  const std::size_t width = task_.slots().size();
  const double change = random_.log_between(0.5 / std::max(width > 0 ? search_.start.horizon : 0, 1), 1);
  const double reach =
      std::min(random_.log_between(kPlanSelection.least_reach, kPlanSelection.most_reach), 1.0);
  const bool stretches = random_.chance(0.5);
  for (std::size_t at = 0; at < steps.size(); ++at) {
    const PlanSlot& slot = task_.slots()[at % width];
    if (at >= width && !random_.chance(change)) {
      steps[at] = steps[at - width];
    } else {
      const auto [lower, upper] = slot.start_range();
      const double stretch =
          unbounded_[slot.field] && stretches ? members_[plan].rate_factors[slot.field] : 1;
      steps[at] = std::clamp(std::lerp(slot.default_value, random_.between(lower, upper), reach * stretch),
                             slot.lower, slot.upper);
    }
  }
}

void PlanPopulation::mutate(int plan) {
  HyperParameters& values = values_[plan];
  const Dimension& rate = spaces::kPlans.front();
  values[kernel::Rate] = rate.resample(rate.perturb(values[kernel::Rate], random_), random_);
  for (double& factor : members_[plan].rate_factors) {
    // The factor of a single bounded action would only repeat the rate. It takes its random number all the
    // same.
    if (unbounded_.size() > 1 || unbounded_[0]) {
      factor = spaces::kRateFactor.perturb(factor, random_);
    } else {
      random_.uniform();
    }
  }
  for (const auto change : {&Dimension::perturb, &Dimension::resample}) {
    for (const Dimension& dimension : SearchSpace(spaces::kPlans).subspan(1)) {
      values[dimension.setting] = (dimension.*change)(values[dimension.setting], random_);
    }
  }
  values[kernel::ExplorationBonus] = 0;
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

void PlanPopulation::restart_faulty(std::span<const Score> scores) {
  for (int plan = 0; plan < size_; ++plan) {
    const bool lost_gradient = trainer_->settings().get(plan, kernel::Faulted) != 0;
    if (lost_gradient) {
      trainer_->settings().set(plan, kernel::Faulted, 0);
    }
    // A gradient that is lost in one sample does little harm, so that alone restarts no stochastic plan.
    if ((lost_gradient && !setup_.stochastic) || !scores[plan].is_number()) {
      if (!std::exchange(search_.state.warned_of_nan, true)) {
        warn_of_nan(plan, scores[plan]);
      }
      restart(plan);
    }
  }
}

void PlanPopulation::replace_losers(std::span<const Score> scores) {
  rank(scores);
  const int winners = std::max(size_ / kPlanSelection.winner_ratio, 1);
  for (int place = size_ - 1; place >= 0; --place) {
    const int plan = ranking_[place];
    Member& member = members_[plan];
    ++member.age;
    member.explores_once = member.explores_once && member.age < member.lifetime;
    const bool is_loser = place >= size_ / 2 && place >= winners && member.age >= kPlanSelection.grace_rounds;
    if (is_explorer(plan)) {
      // The second half of an explorer's lifetime optimises the true reward.
      if (double& bonus = values_[plan][kernel::ExplorationBonus];
          bonus > 0 && 2 * member.age >= member.lifetime) {
        bonus = 0;
        member.changed = true;
        trainer_->reset_optimizer(plan);
      }
      if (member.age >= member.lifetime && place >= winners) {
        restart(plan);
      }
    } else if (is_loser && !scores[ranking_[0]].beats(scores[ranking_[size_ / 2]])) {
      // Half the plans tie for the lead, so another copy would add nothing.
      member.explores_once = true;
      restart(plan);
    } else if (is_loser) {
      const int parent = pick_parent(winners);
      trainer_->copy(parent, plan, trainer_->job().slot_of(search_.start.horizon));
      values_[plan] = values_[parent];
      member.rate_factors = members_[parent].rate_factors;
      mutate(plan);
      member.age = 0;
      member.changed = true;
    }
  }
}

void PlanPopulation::select(const RoundResult& result, Pacer& pacer) {
  const std::span<const Score> scores = result.scores;
  const bool selects = pacer.round().selects;
  // The best plan exploits f32 rounding. Replace its copies, or they keep outranking the incumbent.
  for (int plan = 0; result.comparison.overfitted && selects && plan < size_; ++plan) {
    if (scores[plan].beats(search_.incumbent.score())) {
      write(plan, search_.incumbent.policy(search_.start.horizon));
    }
  }
  restart_faulty(scores);
  if (selects) {
    replace_losers(scores);
  }
  // Most constraints never bind. Multipliers are compiled in once the plan with the highest return breaks
  // one.
  const Score& highest = *std::ranges::max_element(scores, {}, &Score::value);
  if (highest.is_number() && !highest.is_feasible()) {
    add_multipliers(pacer);
  }
}

} // namespace gradplan
