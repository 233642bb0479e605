#pragma once

#include "planner/search/judge.hpp"
#include "planner/search/recipe.hpp"
#include "planner/setup.hpp"

namespace gradplan {

/// The plans that are trained side by side, each by its own recipe. Outside this class a plan is its
/// steps, one after another, each with a value for every one of `Task::slots`.
class Population {
public:
  Population(const Task& task, const Setup& setup, std::unique_ptr<Trainer> trainer, Random& random);

  Trainer& trainer() { return *trainer_; }
  [[nodiscard]] int size() const { return setup_.plans; }
  [[nodiscard]] bool has_multipliers() const { return trainer_->job().multipliers; }

  /// The first plan does nothing; the others are drawn at random.
  void reset(const Outlook& outlook);
  /// Half of the plans start from this one instead, or all that are scenarios.
  void seed(std::span<const double> steps);
  /// Goes on with the plans and recipes of a population of the same shape.
  void take_over(Population& other);
  /// Moves on to the next step's outlook. `horizon` is the last one's.
  void shift(int horizon);
  void restart(int plan, const Outlook& outlook);
  /// Replaces the losers with variations of the winners, and the explorers that have had their time.
  void select(std::span<const Score> scores, const Outlook& outlook);
  /// Puts a plan that was found elsewhere in the place of the last ranked.
  void adopt(std::span<const double> steps);
  /// Goes on with another trainer, for the same slots followed by multipliers.
  void add_multipliers(std::unique_ptr<Trainer> trainer, int horizon);

  /// Tells a risk objective and the multipliers how large returns are.
  void calibrate(std::span<const Score> scores, const Outlook& outlook);
  /// `cooling` scales every rate that the user has not fixed.
  void train(const Outlook& outlook, unsigned first_epoch, int epochs, double cooling);
  std::span<const Score> score(Judge& judge, const Outlook& outlook, int samples);

  void read(int plan, std::span<double> steps);
  void write(int plan, std::span<const double> steps);
  /// Whether its gradient was not a number since this was last asked.
  bool take_fault(int plan);

private:
  struct Member {
    Recipe recipe;
    /// Rounds since it was started or copied, and for an explorer, how many it gets.
    int age = 0;
    int lifetime = 0;
    /// What it is paid for exploring, in rewards of a step, and for what.
    double wanderlust = 0;
    double whim = 0;
    /// Whether it explores for one lifetime, though its place is not an explorer's.
    bool volunteers = false;
    bool changed = true;
  };

  [[nodiscard]] std::span<double> buffer(const Outlook& outlook);
  [[nodiscard]] bool is_explorer(int plan) const { return plan % 4 == 3 || members_[plan].volunteers; }
  void apply_recipe(int plan, const Outlook& outlook);

  const Task& task_;
  const Setup& setup_;
  std::unique_ptr<Trainer> trainer_;
  Random& random_;
  Cookbook cookbook_;
  std::vector<Member> members_;
  std::vector<int> ranking_;
  std::vector<double> steps_;
  std::vector<double> rates_;
  double cooling_ = 1;
  double reward_scale_ = 0;
};

} // namespace gradplan
