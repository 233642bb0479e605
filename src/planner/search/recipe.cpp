#include "planner/search/recipe.hpp"

#include <algorithm>

namespace gradplan {

Cookbook::Cookbook(const Task& task, Random& random)
    : task_(task), random_(random), open_(task.dynamics().actions.size()) {
  for (const PlanSlot& slot : task.slots()) {
    open_[slot.field] = open_[slot.field] || slot.range() < slot.upper - slot.lower;
  }
}

void Cookbook::standard(Recipe& recipe) const {
  std::vector<double> boosts = std::move(recipe.boosts);
  recipe = {};
  recipe.boosts = std::move(boosts);
  recipe.boosts.resize(open_.size());
  for (std::size_t field = 0; field < open_.size(); ++field) {
    recipe.boosts[field] = usual_boost(field, recipe.rate);
  }
}

/// A preference has only to get from one end of its range to the other, so its steps are never small.
double Cookbook::usual_boost(std::size_t field, double rate) const {
  return task_.dynamics().actions[field]->type == ValueKind::Bool ? std::sqrt(0.5 / rate) : 1;
}

double Cookbook::draw_share() {
  return std::clamp(random_.between(-0.7, 1.7), 0.0, 1.0);
}

double Cookbook::draw_foresight() {
  return random_.chance(0.5) ? 1 : 1 - random_.log_between(0.005, 0.4);
}

void Cookbook::draw(Recipe& recipe) {
  standard(recipe);
  recipe.rate = random_.log_between(0.005, 0.5);
  for (std::size_t field = 0; field < open_.size(); ++field) {
    recipe.boosts[field] = open_[field] ? random_.log_between(0.3, 300) : usual_boost(field, recipe.rate);
  }
  recipe.sharpness = random_.log_between(0.1, 100);
  recipe.hardness = draw_share();
  recipe.sampling = draw_share();
  recipe.resolve = draw_share();
  recipe.curiosity = random_.log_between(1e-5, 0.05);
  recipe.foresight = draw_foresight();
  recipe.penalty = random_.log_between(0.01, 100);
  recipe.margin = random_.log_between(1e-5, 1e-2);
}

void Cookbook::vary(Recipe& recipe) {
  constexpr double kOften = 0.3;
  constexpr double kSeldom = 0.12;
  const auto scale = [&](double& value, double chance, double low, double high) {
    value = random_.chance(chance) ? std::clamp(value * random_.log_between(0.25, 4), low, high) : value;
  };
  scale(recipe.rate, 1, 1e-6, 1);
  recipe.rate = random_.chance(kSeldom) ? random_.log_between(0.002, 0.3) : recipe.rate;
  for (double& boost : recipe.boosts) {
    scale(boost, open_.size() > 1 || open_[0] ? kOften : 0, 1e-3, 1e6);
  }
  scale(recipe.sharpness, kOften, 1e-3, 1e5);
  scale(recipe.curiosity, kOften, 1e-6, 0.1);
  scale(recipe.penalty, kOften, 1e-6, 1e8);
  scale(recipe.margin, kOften, 1e-6, 0.1);
  recipe.hardness = random_.chance(kSeldom) ? draw_share() : recipe.hardness;
  recipe.sampling = random_.chance(kSeldom) ? draw_share() : recipe.sampling;
  recipe.resolve = random_.chance(kSeldom) ? draw_share() : recipe.resolve;
  recipe.foresight = random_.chance(kSeldom) ? draw_foresight() : recipe.foresight;
}

void Cookbook::draw_plan(const Recipe& recipe, std::span<double> plan) {
  const std::size_t width = task_.slots().size();
  const double steps =
      static_cast<double>(plan.size()) / static_cast<double>(std::max<std::size_t>(width, 1));
  const double change = random_.log_between(0.5 / std::max(steps, 1.0), 1);
  const double reach = std::min(random_.log_between(0.05, 3), 1.0);
  const bool bold = random_.chance(0.5);
  for (std::size_t at = 0; at < plan.size(); ++at) {
    const PlanSlot& slot = task_.slots()[at % width];
    if (at >= width && !random_.chance(change)) {
      plan[at] = plan[at - width];
    } else {
      const auto [lower, upper] = slot.start_range();
      const double stretch = open_[slot.field] && bold ? recipe.boosts[slot.field] : 1;
      plan[at] = std::clamp(std::lerp(slot.usual, random_.between(lower, upper), reach * stretch), slot.lower,
                            slot.upper);
    }
  }
}

} // namespace gradplan
