// Which plans of a population are restarted or replaced, and by what.

#include "core/trace_range.hpp"
#include "planner/population/nan_origin.hpp"
#include "planner/population/plan_population.hpp"
#include "planner/population/search_spaces.hpp"
#include "planner/population/training_jobs.hpp"

#include <algorithm>
#include <utility>

namespace gradplan {

void PlanPopulation::restart_plan(int plan) {
  Member& member = members_[plan];
  HyperParameters& values = values_[plan] = standard_values(spaces::kPlans);
  const SearchSpace space = spaces::kPlans;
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
    edits_.rate_factors(plan)[field] =
        is_drawn && unbounded_[field] ? spaces::kRateFactor.draw(random_) : usual;
  }
  if (is_drawn) {
    draw_values(space.subspan(1), values, random_);
  }
  edits_.draw(plan, is_drawn ? random_draw() : PlanDraw());
  if (setup_.options.budget.epochs) {
    values[kernel::GradientDiscount] = 0; // Fixed epochs follow the gradient of the true return.
  }
  member.age = 0;
  member.lifetime =
      static_cast<int>(random_.log_between(kPlanSelection.least_lifetime, kPlanSelection.most_lifetime));
  member.changed = true;
  if (is_explorer(plan) && !setup_.is_hindsight()) {
    draw_exploration_bonus(plan, kExploration.most_for_plans);
  }
}

void PlanPopulation::restart_all() {
  for (int plan = 0; plan < size_; ++plan) {
    members_[plan].explores_once = false;
    restart_plan(plan);
  }
}

PlanDraw PlanPopulation::random_draw() {
  return {random_.log_between(0.5 / search_.start.horizon, 1),
          std::min(random_.log_between(kPlanSelection.least_reach * restarts_.widening(),
                                       kPlanSelection.most_reach),
                   1.0),
          random_.chance(0.5), random_.seed()};
}

void PlanPopulation::mutate(int plan) {
  HyperParameters& values = values_[plan];
  const Dimension& rate = spaces::kPlans.front();
  values[kernel::Rate] = rate.resample(rate.perturb(values[kernel::Rate], random_), random_);
  for (double& factor : edits_.rate_factors(plan)) {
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
      // An unstable plant overflows under most plans, which is no news once a solver has one that holds it.
      if (!search_.solved_value && !std::exchange(search_.state.warned_of_nan, true)) {
        warn_of_nan(plan, scores[plan]);
      }
      restart_plan(plan);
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
        edits_.clear_moments(plan);
      }
      if (member.age >= member.lifetime && place >= winners) {
        restart_plan(plan);
      }
    } else if (is_loser && !scores[ranking_[0]].beats(scores[ranking_[size_ / 2]])) {
      // Half the plans tie for the lead, so another copy would add nothing.
      member.explores_once = true;
      restart_plan(plan);
    } else if (is_loser) {
      const int parent = pick_parent(winners);
      edits_.copy(parent, plan);
      values_[plan] = values_[parent];
      mutate(plan);
      member.age = 0;
      member.changed = true;
    }
  }
}

/// Many plans help to find a good optimum early on, and many samples help to converge to it.
bool PlanPopulation::should_halve(const Pacer& pacer) const {
  const double fewest = kBatch.plans;
  const double since_start = (pacer.spent() - restarts_.started_at()) / (1 - restarts_.started_at());
  const double share = std::min(since_start / kFill.pooled_by, 1.0);
  return setup_.can_widen() && !setup_.is_online() && trainer_->can_pool() && size_ % 2 == 0 &&
         size_ / 2.0 >= setup_.members * std::pow(fewest / setup_.members, share) - 0.5;
}

/// Keeps the better half, in the first rows.
void PlanPopulation::halve(std::span<const Score> scores) {
  rank(scores);
  size_ /= 2;
  pooled_ *= 2;
  auto dropped = ranking_.begin() + size_;
  for (int& plan : std::span(ranking_).first(size_)) {
    if (plan >= size_) {
      dropped = std::find_if(dropped, ranking_.end(), [&](int row) { return row < size_; });
      const int row = *dropped++;
      edits_.copy(plan, row);
      values_[row] = values_[plan];
      members_[row] = members_[plan];
      members_[row].changed = true;
      plan = row;
    }
  }
  ranking_.resize(size_);
}

void PlanPopulation::start_afresh() {
  size_ *= std::exchange(pooled_, 1); // The plans that were dropped come back.
  restart_all();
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
  const std::span<const Score> scores = result.scores;
  const bool selects = pacer.round().selects;
  // The best plan exploits f32 rounding. Replace its copies, or they keep outranking the incumbent.
  for (int plan = 0, first = -1; result.comparison.overfitted && selects && plan < size_; ++plan) {
    if (!scores[plan].beats(search_.incumbent.score())) {
      continue;
    }
    if (first < 0) {
      edits_.write({first = plan}, search_.incumbent.policy(search_.start.horizon));
    } else {
      edits_.copy(first, plan);
      members_[plan].changed = true;
    }
  }
  restart_faulty(scores);
  if (selects) {
    should_halve(pacer) ? halve(scores) : replace_losers(scores);
  }
  edits_.flush();
  if (selects && !setup_.is_online() && std::isfinite(pacer.seconds_left())) {
    restart_if_stalled(scores[ranking_[0]], pacer);
  } else if (selects) {
    restarts_.catch_up(scores[ranking_[0]], search_.incumbent.score());
  }
  // Most constraints never bind. Multipliers are compiled in once the plan with the highest return breaks
  // one.
  const Score& highest = *std::ranges::max_element(scores, {}, &Score::value);
  if (highest.is_number() && !highest.is_feasible()) {
    add_multipliers(pacer);
  }
}

} // namespace gradplan
