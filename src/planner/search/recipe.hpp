#pragma once

#include "compiler/programs/task.hpp"
#include "planner/random.hpp"

namespace gradplan {

/// How one plan is trained. The defaults serve a plan that trains alone.
struct Recipe {
  /// The learning rate as a share of an action's range, and a factor on it for each action fluent.
  double rate = 0.05;
  std::vector<double> boosts;
  double sharpness = 3;
  double hardness = 0.5;
  double sampling = 1;
  double curiosity = 1e-3;
  double resolve = 0;
  /// An extra discount, which shortens what the gradient looks at.
  double foresight = 1;
  /// The multipliers' weight, in rewards of a step.
  double penalty = 1;
  double margin = 1e-3;
};

/// Draws recipes and starting plans for a task.
class Cookbook {
public:
  Cookbook(const Task& task, Random& random);

  void standard(Recipe& recipe) const;
  void draw(Recipe& recipe);
  /// Changes a few ingredients a little.
  void vary(Recipe& recipe);
  /// Fills steps of `Task::slots`. Plans that hold a value for a while reach states that noise never does.
  void draw_plan(const Recipe& recipe, std::span<double> plan);

private:
  [[nodiscard]] double usual_boost(std::size_t field, double rate) const;
  double draw_share();
  double draw_foresight();

  const Task& task_;
  Random& random_;
  /// For each action fluent, whether its range is a guess.
  std::vector<bool> open_;
};

} // namespace gradplan
