#pragma once

#include "planner/belief/belief.hpp"
#include "planner/closed_loop/closed_loop.hpp"
#include "planner/population/plan_population.hpp"
#include "planner/solvers/solutions.hpp"

namespace gradplan {

struct StepPlan;

/// A search for plans: its kernels and methods, and how it moves from one step of an episode to the next.
class PlanSearch {
public:
  /// `place` may still change the setup's batch.
  PlanSearch(const Task& task, const Setup& setup, const PlannerContext& context,
             const std::function<Kernels()>& place);
  /// Goes on from another search, on its devices, with a task that has other non-fluents.
  PlanSearch(const Task& task, const Setup& setup, PlanSearch& before);

  /// Goes on from a search for the same model: from its population, or if its GPU has failed, its incumbent.
  void resume(PlanSearch& before);
  /// Starts afresh. `state` is flat, and is not read if there is a belief. `budget` is what will be spent on
  /// it.
  void begin(int step, std::span<const double> state, const Budget& budget);
  /// After `begin`, starts from this plan's steps from the current one on.
  void seed(const StepPlan& plan);
  /// Starts from the last plans, shifted to this step, which must not be before theirs.
  void advance(int step, std::span<const double> state, const Budget& budget);
  /// To be called when the model has changed under the plans.
  void forget_scores();
  /// After either, makes the next budget pay for other work too.
  void charge(double seconds) { preparation_seconds_ += seconds; }
  Progress improve(const Budget& budget);
  /// The parameters of the action at this step of the episode, in this encoded state.
  std::span<const double> act(int step, std::span<const double> encoded) {
    return search_.act(step - search_.state.step, encoded);
  }

  /// The best plan, from the current step on.
  [[nodiscard]] std::span<const double> steps() const;
  /// The solution that those are, or null if they are the incumbent's.
  [[nodiscard]] const Solution* solution() const { return solutions_.winner(); }
  /// The method that acts in place of a plan, or null.
  [[nodiscard]] const char* policy_method() const {
    return closed_loop_ != nullptr ? closed_loop_->method() : nullptr;
  }
  [[nodiscard]] bool is_closed_loop() const { return closed_loop_ != nullptr; }
  /// Null unless it plans online on a POMDP.
  [[nodiscard]] Belief* belief() { return belief_.get(); }
  /// The best plan's score as it will be executed. It needs a problem with no noise.
  Score played_score();
  /// Loads the kernels that would otherwise wait until they are needed.
  void load_all_kernels();
  void set_checkpoint_taker(std::function<void()> take) { search_.take_checkpoint = std::move(take); }
  [[nodiscard]] PlanPopulation& population() { return population_; }
  [[nodiscard]] const Search& search() const { return search_; }
  [[nodiscard]] const Trainer& trainer() const { return population_.trainer(); }

private:
  PlanSearch(const Task& task, const Setup& setup, const PlannerContext& context, Kernels kernels,
             const PlanSearch* before);

  void add_host_methods();
  void add_methods(const PlanSearch* before);
  void continue_episode(const PlanSearch& before);
  void measure_costs();
  void set_start(int step, std::span<const double> state);
  void fit_horizon(const Budget& budget);
  void reset_incumbent();
  void end_with_no_op();

  const Task& task_;
  const Setup& setup_;
  std::unique_ptr<Evaluator> evaluator_;
  Search search_;
  PlanPopulation population_;
  Solutions solutions_;
  Backend host_;
  std::unique_ptr<Belief> belief_;
  /// Among the search's methods, or null.
  ClosedLoop* closed_loop_ = nullptr;
  std::vector<double> no_op_step_;
  bool warm_ = false;
  /// What `begin` or `advance` took, which the next budget pays for.
  double preparation_seconds_ = 0;
};

} // namespace gradplan
