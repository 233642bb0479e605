#pragma once

// Ranking a population of plans, and choosing which are restarted or replaced, and by what. Each plan decides
// for itself, with random numbers of its own, and reads nothing that another writes in the same step.

#include "kernel/round_plans.hpp"

namespace gradplan::kernel {

/// Ties go by the plans' numbers.
inline bool is_ahead(const Score& a, int a_plan, const Score& b, int b_plan) {
  return a.beats(b) || (!b.beats(a) && a_plan < b_plan);
}

template <class Number>
bool is_faulty(const Score& score, const PlanArray& settings, int plan, int needs_gradient) {
  return !score.is_number() || (needs_gradient != 0 && PlanRow<Number>(settings, plan).slot(Faulted) != 0);
}

inline void set_place(const RankArguments& arguments, int plan, int place) {
  if (arguments.ranking.scores != arguments.tried) {
    arguments.ranking.scores[plan] = arguments.tried[plan];
  }
  arguments.ranking.plans[place] = plan;
  arguments.ranking.places[plan] = place;
  if (place < Standings::kBest) {
    arguments.standings->best[place] = plan;
  }
  if (place == 0) {
    arguments.standings->leader = arguments.tried[plan];
  }
}

/// The standings that need no ranking.
template <class Number, class Workers> void survey(const RankArguments& arguments) {
  const Score* scores = arguments.tried;
  const int count = arguments.ranking.count;
  double most = -worst();
  for (int plan = Workers::index(); plan < count; plan += Workers::kCount) {
    most = fmax(most, scores[plan].value);
  }
  most = Workers::most(most);
  const int highest = Workers::find(count, [&](int plan) { return scores[plan].value == most; });
  const int faulty = Workers::find(count, [&](int plan) {
    return is_faulty<Number>(scores[plan], arguments.settings, plan, arguments.needs_gradient);
  });
  if (Workers::index() == 0) {
    arguments.standings->highest = highest < count ? scores[highest] : Score();
    arguments.standings->faulty = faulty < count ? faulty : -1;
    arguments.standings->faulty_score = faulty < count ? scores[faulty] : Score();
  }
}

/// One plan's part in a `Selection`.
template <class Number> class Selector {
public:
  Selector(const SelectArguments& arguments, int plan)
      : arguments_(arguments), traits_(*arguments.traits), rules_(traits_.rules), ranking_(arguments.ranking),
        plan_(plan), member_(arguments.members[plan]), edit_(arguments.edits[plan]),
        factors_(arguments.rate_factors + 1LL * plan * arguments.field_count),
        random_(arguments.seed + plan) {}

  void run() {
    edit_ = {};
    switch (arguments_.selection) {
    case Selection::RestartAll:
      member_.explores_once = 0;
      restart();
      break;
    case Selection::ReplaceLosers: replace_if_loser(); break;
    case Selection::Halve: take_survivor(); break;
    case Selection::RestartFaulty:
    case Selection::RestartFaultyAndOld: restart_if_due(); break;
    case Selection::ReplaceLast: take_given_if(plan_ == last_settled()); break;
    case Selection::ReplaceAboveBar: take_given_if(score().beats(arguments_.bar)); break;
    case Selection::SetChangedValues:
    case Selection::SetAllValues: set_values(); break;
    case Selection::SetRiskLevels:
      edit_.sets_level = score().is_number() ? 1 : 0;
      edit_.level = score().level;
      edit_.spread = score().spread;
    }
  }

private:
  [[nodiscard]] const Score& score() const { return ranking_.scores[plan_]; }
  [[nodiscard]] int winners() const {
    return within(ranking_.count / rules_.winner_ratio, 1, ranking_.count);
  }
  [[nodiscard]] bool is_explorer(int plan) const {
    return (plan + 1) % rules_.explorer_ratio == 0 || arguments_.members[plan].explores_once != 0;
  }

  GRADPLAN_OUTLINED void draw_values(bool is_drawn) {
    double* values = member_.values;
    GRADPLAN_ROLLED
    for (int index = 0; index < arguments_.dimensions; ++index) {
      const Dimension& dimension = arguments_.space[index];
      values[dimension.setting] = is_drawn ? dimension.draw(random_) : dimension.standard;
    }
    const bool hurries = traits_.hurried_rate > 0 && !is_drawn;
    values[Rate] = hurries ? traits_.hurried_rate : values[Rate];
    // A probability has only to get from one end of its range to the other, so its steps are never small.
    const double bool_factor = hurries ? traits_.hurried_bool_step / values[Rate] : sqrt(0.5 / values[Rate]);
    GRADPLAN_ROLLED
    for (int index = 0; index < arguments_.field_count; ++index) {
      const FieldTraits& field = arguments_.fields[index];
      const double usual = field.is_bool != 0 ? bool_factor : traits_.rate_factor.standard;
      factors_[index] = is_drawn && field.unbounded != 0 ? traits_.rate_factor.draw(random_) : usual;
    }
  }

  /// The first plan does nothing, and the others are drawn.
  GRADPLAN_OUTLINED void restart() {
    const bool is_drawn = plan_ > 0 && traits_.are_scenarios == 0;
    draw_values(is_drawn);
    edit_.kind = PlanEdit::Kind::Draw;
    if (is_drawn) {
      edit_.change = random_.log_between(0.5 / arguments_.horizon, 1);
      edit_.reach =
          fmin(random_.log_between(rules_.least_reach * arguments_.widening, rules_.most_reach), 1.0);
      edit_.stretches = random_.chance(0.5) ? 1 : 0;
      edit_.seed = random_.seed();
    }
    member_.age = 0;
    member_.lifetime = static_cast<int>(random_.log_between(rules_.least_lifetime, rules_.most_lifetime));
    member_.changed = 1;
    if (is_drawn && is_explorer(plan_) && random_.chance(traits_.bonus_chance)) {
      member_.values[ExplorationBonus] = random_.log_between(1, traits_.most_bonus);
      member_.values[ExplorationSeed] = random_.uniform();
    }
  }

  GRADPLAN_OUTLINED void copy(int parent) {
    edit_.kind = PlanEdit::Kind::Copy;
    edit_.from = parent;
    member_.changed = 1;
    GRADPLAN_ROLLED
    for (int index = 0; index < kNetworkSettingCount; ++index) {
      member_.values[index] = arguments_.members[parent].values[index];
    }
    GRADPLAN_ROLLED
    for (int index = 0; index < arguments_.field_count; ++index) {
      factors_[index] = arguments_.rate_factors[1LL * parent * arguments_.field_count + index];
    }
  }

  void mutate() {
    GRADPLAN_ROLLED
    for (int index = 0; index < arguments_.dimensions; ++index) {
      const Dimension& dimension = arguments_.space[index];
      double& value = member_.values[dimension.setting];
      value = dimension.resample(dimension.perturb(value, random_), random_);
    }
    // The factor of a single bounded action would only repeat the rate.
    const bool has_own_rates = arguments_.field_count != 1 || arguments_.fields[0].unbounded != 0;
    GRADPLAN_ROLLED
    for (int index = 0; has_own_rates && index < arguments_.field_count; ++index) {
      factors_[index] = traits_.rate_factor.perturb(factors_[index], random_);
    }
    member_.values[ExplorationBonus] = 0;
  }

  void replace_if_loser() {
    const int place = ranking_.places[plan_];
    const int middle = ranking_.count / 2;
    ++member_.age;
    member_.explores_once = member_.age < member_.lifetime ? member_.explores_once : 0;
    // A faulty plan restarts in the next step.
    if (place < middle || place < winners() || member_.age < rules_.grace_rounds || is_explorer(plan_) ||
        is_faulty<Number>(score(), arguments_.settings, plan_, traits_.needs_gradient)) {
      return;
    }
    // Where half the plans tie for the lead, another copy would add nothing.
    if (!ranking_.scores[ranking_.plans[0]].beats(ranking_.scores[ranking_.plans[middle]])) {
      member_.explores_once = 1;
      restart();
      return;
    }
    copy(ranking_.plans[random_.below(random_.below(winners()) + 1)]);
    mutate();
    member_.age = 0;
  }

  /// The dropped plans of the first rows pair up with the survivors of the others, in the order of the rows.
  void take_survivor() {
    const int half = ranking_.count / 2;
    if (plan_ >= half || ranking_.places[plan_] < half) {
      return;
    }
    int survivor = half - 1;
    GRADPLAN_ROLLED
    for (int row = 0; row <= plan_; ++row) {
      for (bool seeks = ranking_.places[row] >= half; seeks;) {
        seeks = ranking_.places[++survivor] >= half;
      }
    }
    member_ = arguments_.members[survivor];
    copy(survivor);
    ranking_.scores[plan_] = ranking_.scores[survivor];
    PlanRow<Number>(arguments_.settings, plan_).slot(Faulted) =
        PlanRow<Number>(arguments_.settings, survivor).slot(Faulted);
    ranking_.plans[ranking_.places[survivor]] = plan_;
  }

  void restart_if_due() {
    const bool explores = arguments_.selection == Selection::RestartFaultyAndOld && is_explorer(plan_);
    const bool is_over = explores && member_.age >= member_.lifetime && ranking_.places[plan_] >= winners();
    if (is_over || is_faulty<Number>(score(), arguments_.settings, plan_, traits_.needs_gradient)) {
      restart();
    } else if (explores && member_.values[ExplorationBonus] > 0 && 2 * member_.age >= member_.lifetime) {
      // The second half of an explorer's lifetime optimises the true reward.
      member_.values[ExplorationBonus] = 0;
      member_.changed = 1;
      edit_.kind = PlanEdit::Kind::ClearMoments;
    }
    PlanRow<Number>(arguments_.settings, plan_).slot(Faulted) = 0;
  }

  /// The last of the ranking that is no explorer, or else the very last.
  [[nodiscard]] int last_settled() const {
    int place = ranking_.count - 1;
    while (place >= 0 && is_explorer(ranking_.plans[place])) {
      --place;
    }
    return ranking_.plans[place >= 0 ? place : ranking_.count - 1];
  }

  void take_given_if(bool takes) {
    if (takes) {
      edit_.kind = PlanEdit::Kind::TakeGiven;
      member_.age = arguments_.selection == Selection::ReplaceLast ? 0 : member_.age;
    }
  }

  void set_values() {
    if (member_.changed == 0 && arguments_.selection == Selection::SetChangedValues) {
      return;
    }
    member_.changed = 0;
    const double* values = member_.values;
    const PlanRow<Number> settings(arguments_.settings, plan_);
    GRADPLAN_ROLLED
    for (int index = 0; index < arguments_.dimensions; ++index) {
      if (const Dimension& dimension = arguments_.space[index]; dimension.setting < kPlanSettingCount) {
        settings.slot(dimension.setting) =
            static_cast<Number>(dimension.for_kernel(values[dimension.setting], arguments_.reward_scale, 1));
      }
    }
    const double kept = traits_.keeps_discount != 0 ? 1 : 1 - values[GradientDiscount];
    settings.slot(Discount) = static_cast<Number>(arguments_.discount * kept);
    edit_.sets_rates = 1;
    edit_.rate = arguments_.annealing * values[Rate];
    edit_.multiplier_rate = rules_.multiplier_rate * values[Penalty] * arguments_.reward_scale;
  }

  const SelectArguments& arguments_;
  const PopulationTraits& traits_;
  const SelectionRules& rules_;
  const Ranking& ranking_;
  int plan_;
  Member& member_;
  PlanEdit& edit_;
  double* factors_;
  Random random_;
};

} // namespace gradplan::kernel
