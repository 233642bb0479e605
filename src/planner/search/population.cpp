#include "planner/search/population.hpp"

#include "planner/search/plan_steps.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace gradplan {
namespace {

/// The share of its way that a multiplier goes in one epoch.
constexpr double kMultiplierRate = 0.05;
/// Rounds that a copy gets to prove its recipe.
constexpr int kGraceRounds = 2;

} // namespace

Population::Population(const Task& task, const Setup& setup, std::unique_ptr<Trainer> trainer, Random& random)
    : task_(task), setup_(setup), trainer_(std::move(trainer)), random_(random), cookbook_(task, random),
      members_(setup.plans), ranking_(setup.plans), steps_(task.slots().size() * setup.look_ahead) {
  std::iota(ranking_.begin(), ranking_.end(), 0);
  rates_.reserve(task.slots().size() + task.multipliers());
}

std::span<double> Population::buffer(const Outlook& outlook) {
  return std::span(steps_).first(task_.slots().size() * outlook.horizon);
}

void Population::read(int plan, std::span<double> steps) {
  const std::size_t width = task_.slots().size();
  for (std::size_t at = 0; at < steps.size(); at += width) {
    trainer_->parameters().read(plan, trainer_->slot_of(static_cast<int>(at / width)),
                                steps.subspan(at, width));
  }
}

void Population::write(int plan, std::span<const double> steps) {
  const std::size_t width = task_.slots().size();
  for (std::size_t at = 0; at < steps.size(); at += width) {
    trainer_->parameters().write(plan, trainer_->slot_of(static_cast<int>(at / width)),
                                 steps.subspan(at, width));
  }
}

void Population::restart(int plan, const Outlook& outlook) {
  Member& member = members_[plan];
  const std::span<double> steps = buffer(outlook);
  // Scenarios of a hindsight plan must start alike, and train alike.
  if (plan == 0 || trainer_->job().tied) {
    cookbook_.standard(member.recipe);
    fill_no_op(task_, steps);
  } else {
    cookbook_.draw(member.recipe);
    cookbook_.draw_plan(member.recipe, steps);
  }
  if (setup_.options.budget.epochs) {
    member.recipe.foresight = 1;
  }
  if (has_multipliers()) {
    trainer_->parameters().fill(plan, trainer_->slot_of(0),
                                trainer_->slot_of(outlook.horizon) - trainer_->slot_of(0), 0);
  }
  write(plan, steps);
  trainer_->forget(plan);
  member.age = 0;
  member.lifetime = static_cast<int>(random_.log_between(3, 30));
  const bool wanders =
      setup_.training.exploration && is_explorer(plan) && !trainer_->job().tied && random_.chance(0.7);
  member.wanderlust = wanders ? random_.log_between(1, 300) : 0;
  member.whim = wanders ? random_.uniform() : 0;
  member.changed = true;
}

void Population::reset(const Outlook& outlook) {
  for (int plan = 0; plan < size(); ++plan) {
    members_[plan].volunteers = false;
    restart(plan, outlook);
  }
  reward_scale_ = 0;
}

void Population::seed(std::span<const double> steps) {
  for (int plan = 0; plan < size(); plan += trainer_->job().tied ? 1 : 2) {
    write(plan, steps);
  }
}

void Population::take_over(Population& other) {
  trainer_->take_over(*other.trainer_);
  members_ = other.members_;
  ranking_ = other.ranking_;
  reward_scale_ = other.reward_scale_;
  // The box may have moved, and a plan outside it would be judged as it is never executed.
  const bool same_box = trainer_->job().lower == other.trainer_->job().lower &&
                        trainer_->job().upper == other.trainer_->job().upper;
  for (int plan = 0; plan < size(); ++plan) {
    members_[plan].changed = true;
    if (!same_box) {
      read(plan, steps_);
      clamp_steps(task_, steps_);
      write(plan, steps_);
    }
  }
}

void Population::shift(int horizon) {
  trainer_->shift(horizon);
  TiledArray& parameters = trainer_->parameters();
  for (std::int64_t slot = trainer_->slot_of(0); trainer_->job().tied && slot < trainer_->slot_of(1);
       ++slot) {
    double mean = 0;
    for (int plan = 0; plan < size(); ++plan) {
      mean += parameters.get(plan, slot) / size();
    }
    for (int plan = 0; plan < size(); ++plan) {
      parameters.set(plan, slot, mean);
    }
  }
}

void Population::select(std::span<const Score> scores, const Outlook& outlook) {
  std::ranges::sort(ranking_, [&](int a, int b) {
    return scores[a].beats(scores[b]) || (!scores[b].beats(scores[a]) && a < b);
  });
  const int winners = std::max(size() / 4, 1);
  for (int place = size() - 1; place >= 0; --place) {
    const int plan = ranking_[place];
    Member& member = members_[plan];
    ++member.age;
    member.volunteers = member.volunteers && member.age < member.lifetime;
    const bool is_loser = place >= size() / 2 && place >= winners && member.age >= kGraceRounds;
    if (is_explorer(plan)) {
      // Wherever the bonus has led, the second half of its life is for the true reward.
      if (member.wanderlust > 0 && 2 * member.age >= member.lifetime) {
        member.wanderlust = 0;
        member.changed = true;
        trainer_->forget(plan);
      }
      if (member.age >= member.lifetime && place >= winners) {
        restart(plan, outlook);
      }
    } else if (is_loser && !scores[ranking_[0]].beats(scores[ranking_[size() / 2]])) {
      // Where half the plans tie for the lead, another copy would teach nothing.
      member.volunteers = true;
      restart(plan, outlook);
    } else if (is_loser) {
      const int parent = ranking_[random_.below(random_.below(winners) + 1)];
      trainer_->copy_plan(parent, plan, outlook.horizon);
      member.recipe = members_[parent].recipe;
      cookbook_.vary(member.recipe);
      member.age = 0;
      member.changed = true;
    }
  }
}

void Population::adopt(std::span<const double> steps) {
  const auto settled =
      std::ranges::find_if(ranking_.rbegin(), ranking_.rend(), [&](int p) { return !is_explorer(p); });
  const int plan = settled != ranking_.rend() ? *settled : ranking_.back();
  write(plan, steps);
  members_[plan].age = 0;
}

void Population::add_multipliers(std::unique_ptr<Trainer> trainer, int horizon) {
  const std::span<double> steps = std::span(steps_).first(task_.slots().size() * horizon);
  for (int plan = 0; plan < size(); ++plan) {
    read(plan, steps);
    std::swap(trainer_, trainer);
    write(plan, steps);
    std::swap(trainer_, trainer);
    members_[plan].changed = true;
  }
  trainer_ = std::move(trainer);
}

void Population::calibrate(std::span<const Score> scores, const Outlook& outlook) {
  if (reward_scale_ == 0 || !has_multipliers()) {
    const Score& best =
        *std::ranges::min_element(scores, [](const Score& a, const Score& b) { return a.value > b.value; });
    reward_scale_ = best.is_number() ? std::max(std::abs(best.value) / outlook.horizon, 0.01) : 1;
  }
  for (int plan = 0; plan < size() && trainer_->job().risk != kernel::Risk::Mean; ++plan) {
    if (scores[plan].is_number()) {
      trainer_->parameters().set(plan, 0, scores[plan].level);
      trainer_->settings().set(plan, kernel::Spread, scores[plan].spread);
    }
  }
}

void Population::apply_recipe(int plan, const Outlook& outlook) {
  const Recipe& recipe = members_[plan].recipe;
  const double scale = reward_scale_ > 0 ? reward_scale_ : 1;
  const double penalty = recipe.penalty * scale;
  const double foresight = trainer_->job().risk == kernel::Risk::Mean ? recipe.foresight : 1;
  for (const auto& [setting, value] : {std::pair{kernel::Sharpness, recipe.sharpness},
                                       {kernel::Hardness, recipe.hardness},
                                       {kernel::Sampling, recipe.sampling},
                                       {kernel::Curiosity, recipe.curiosity},
                                       {kernel::Wanderlust, members_[plan].wanderlust * scale},
                                       {kernel::Whim, members_[plan].whim},
                                       {kernel::Resolve, recipe.resolve},
                                       {kernel::Penalty, penalty},
                                       {kernel::Margin, recipe.margin},
                                       {kernel::Discount, outlook.discount * foresight}}) {
    trainer_->settings().set(plan, setting, value);
  }
  rates_.assign(trainer_->step_slots(), -kMultiplierRate * penalty);
  std::ranges::transform(task_.slots(), rates_.begin(), [&](const PlanSlot& slot) {
    return setup_.options.learning_rate.value_or(cooling_ * recipe.rate * recipe.boosts[slot.field] *
                                                 slot.range());
  });
  trainer_->set_rates(plan, rates_);
}

void Population::train(const Outlook& outlook, unsigned first_epoch, int epochs, double cooling) {
  const bool cooled = std::exchange(cooling_, cooling) != cooling && !setup_.options.learning_rate;
  for (int plan = 0; plan < size(); ++plan) {
    if (std::exchange(members_[plan].changed, false) || cooled) {
      apply_recipe(plan, outlook);
    }
  }
  trainer_->run(outlook.state, outlook.horizon, first_epoch, epochs);
}

std::span<const Score> Population::score(Judge& judge, const Outlook& outlook, int samples) {
  return judge.score(outlook, trainer_->parameters(), size(), trainer_->step_slots(), samples);
}

bool Population::take_fault(int plan) {
  const bool faulted = trainer_->settings().get(plan, kernel::Faulted) != 0;
  if (faulted) {
    trainer_->settings().set(plan, kernel::Faulted, 0);
  }
  return faulted;
}

} // namespace gradplan
