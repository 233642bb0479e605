#include "planner/network/network_recipe.hpp"

#include "kernel/network_arguments.hpp"

#include <algorithm>
#include <array>

namespace gradplan {
namespace {

struct Ingredient {
  const char* name;
  double NetworkRecipe::* value;
  /// What is drawn, and what variation may reach. A share has a least value of zero.
  double low;
  double high;
  double least;
  double most;
};

constexpr std::array kIngredients{
    Ingredient{"rate", &NetworkRecipe::rate, 1.5e-3, 1.5e-2, 1e-5, 0.05},
    Ingredient{"sharpness", &NetworkRecipe::sharpness, 0.3, 30, 1e-3, 1e5},
    Ingredient{"hardness", &NetworkRecipe::hardness, -0.7, 1.7, 0, 1},
    Ingredient{"sampling", &NetworkRecipe::sampling, -0.7, 1.7, 0, 1},
    Ingredient{"resolve", &NetworkRecipe::resolve, -0.7, 1.7, 0, 1},
    Ingredient{"curiosity", &NetworkRecipe::curiosity, 1e-5, 0.05, 1e-6, 0.1},
    Ingredient{"fade", &NetworkRecipe::fade, 1e-3, 0.2, 1e-6, 0.7},
    Ingredient{"reaction", &NetworkRecipe::reaction, -1, 2, 0, 1},
    Ingredient{"doubt", &NetworkRecipe::doubt, 1e-5, 0.3, 1e-9, 1},
    Ingredient{"penalty", &NetworkRecipe::penalty, 0.1, 1000, 1e-6, 1e8},
    Ingredient{"margin", &NetworkRecipe::margin, 1e-3, 0.1, 1e-6, 0.3},
};

double draw(const Ingredient& ingredient, Random& random) {
  return ingredient.least == 0 ? std::clamp(random.between(ingredient.low, ingredient.high), 0.0, 1.0)
                               : random.log_between(ingredient.low, ingredient.high);
}

} // namespace

NetworkRecipe NetworkRecipe::standard(const Task& task) {
  NetworkRecipe recipe;
  // A network's slope between two values of a flag means little, and its choices soon harden for good.
  if (std::ranges::all_of(task.slots(), &PlanSlot::is_preference)) {
    recipe.reaction = 0;
    recipe.doubt = 3e-3;
  }
  return recipe;
}

NetworkRecipe NetworkRecipe::drawn(Random& random) {
  NetworkRecipe recipe;
  for (const Ingredient& ingredient : kIngredients) {
    recipe.*ingredient.value = draw(ingredient, random);
  }
  return recipe;
}

void NetworkRecipe::vary(Random& random) {
  for (const Ingredient& ingredient : kIngredients) {
    double& value = this->*ingredient.value;
    if (ingredient.least == 0) {
      value = random.chance(0.15) ? draw(ingredient, random) : value;
    } else if (ingredient.value == &NetworkRecipe::rate) {
      value *= random.log_between(0.5, 2);
    } else if (random.chance(0.4)) {
      value *= random.log_between(0.25, 4);
    }
    value = std::clamp(value, ingredient.least, ingredient.most);
  }
}

void NetworkRecipe::apply(TiledArray& settings, int row, double actual_rate, double discount,
                          double reward_scale, double cooling) const {
  for (const auto& [setting, value] : {std::pair<int, double>{kernel::Sharpness, sharpness},
                                       {kernel::Hardness, hardness},
                                       {kernel::Sampling, sampling},
                                       {kernel::Resolve, resolve},
                                       {kernel::Curiosity, curiosity},
                                       {kernel::Penalty, penalty * reward_scale},
                                       {kernel::Doubt, doubt * reward_scale * cooling * cooling},
                                       {kernel::Wanderlust, wanderlust * reward_scale},
                                       {kernel::Whim, whim},
                                       {kernel::Margin, margin},
                                       {kernel::Discount, discount},
                                       {kernel::Rate, actual_rate},
                                       {kernel::Foresight, 1 - fade},
                                       {kernel::Reaction, reaction}}) {
    settings.set(row, setting, value);
  }
}

NetworkRecipe NetworkRecipe::from_names(const std::map<std::string, double>& values) {
  NetworkRecipe recipe;
  for (const Ingredient& ingredient : kIngredients) {
    if (const auto found = values.find(ingredient.name);
        found != values.end() && std::isfinite(found->second)) {
      recipe.*ingredient.value = std::clamp(found->second, ingredient.least, ingredient.most);
    }
  }
  return recipe;
}

std::map<std::string, double> NetworkRecipe::by_name() const {
  std::map<std::string, double> values;
  for (const Ingredient& ingredient : kIngredients) {
    values[ingredient.name] = this->*ingredient.value;
  }
  return values;
}

} // namespace gradplan
