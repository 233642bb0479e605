#pragma once

#include "core/random.hpp"
#include "planner/search/incumbent.hpp"
#include "planner/search/method.hpp"

#include <gradplan/profile.hpp>

namespace gradplan {

/// What outlives a search when the non-fluents change.
struct SearchState {
  Random random;
  /// The step of the episode at which plans start.
  int step = 0;
  /// These key the noise of training and of evaluation.
  unsigned epoch = 0;
  unsigned noise = 0;
  /// The latest, and those measured at the start, by which the look-ahead is chosen so that it is steady.
  Costs costs = {};
  Costs first_costs = {};
  /// Whether an episode has begun. The first one's plans are drawn beforehand.
  bool has_begun = false;
  /// The local search's share of the effort, and the batches that are due to it.
  double move_share = kLocalSearch.usual_share;
  double due_batches = 0;
  /// Compiling that had to be done within a budget.
  double late_compile_seconds = 0;
  std::int64_t rollout_steps = 0;
  std::int64_t evaluated_steps = 0;
  const char* method = "start";
  bool warned_of_nan = false;
  bool warned_of_time = false;
};

/// Spends budgets on its methods, and holds what they share. Its arguments must outlive it.
class Search {
public:
  Search(const Task& task, const Setup& setup, const PlannerContext& context, Evaluator& evaluator);

  /// Methods take their turns in the order in which they were added.
  template <class Kind, class... Arguments> void add(Arguments&... arguments) {
    methods_.push_back(std::make_unique<Kind>(*this, arguments...));
  }
  void add(std::unique_ptr<Method> method) { methods_.push_back(std::move(method)); }
  /// Allocates now what the options' budget needs.
  void reserve();
  /// `spent_seconds` of the budget have gone into preparing it. A `warm` search converges sooner.
  Progress improve(const Budget& budget, bool warm = false, double spent_seconds = 0);
  /// A plan's parameters for this encoded state, so many steps after the start.
  std::span<const double> act(int steps, std::span<const double> encoded);
  /// The shape of the round that a checkpoint is taken in, or else of the last budget's last.
  [[nodiscard]] const RoundShape& last_round() const { return last_round_; }
  /// The latest budget's, when its last whole round ended.
  [[nodiscard]] const Progress& last_progress() const { return last_progress_; }

  [[nodiscard]] Status last_status() const { return last_status_; }
  /// Whether a method has shown that nothing beats the last budget's result.
  [[nodiscard]] bool is_solved() const { return is_solved_; }
  /// What found the incumbent.
  [[nodiscard]] const char* method() const { return state.method; }

  /// For methods: compares the challengers, which this `method` found, with the incumbent on fresh noise.
  Incumbent::Comparison compare(Pacer& pacer, const char* method);
  /// For methods: does one part of a round, and times it if a profile is taken.
  template <class Work> void in_part(double RoundProfile::* part, const Work& work) {
    if (context.rounds == nullptr) {
      work();
      return;
    }
    context.rounds->*part += context.clock.seconds_of([&] {
      work();
      evaluator.backend().device->finish(); // Or the next part would pay for what is still queued.
    });
  }
  /// For methods, between launches: reports progress and takes a checkpoint, if either is due.
  void report_if_due(const Pacer& pacer);

  const Task& task;
  const Setup& setup;
  const PlannerContext& context;
  Evaluator& evaluator;
  Start start;
  SearchState state;
  Incumbent incumbent;
  /// The value of a solver's plan, while that is ahead of the incumbent.
  std::optional<double> solved_value;
  /// Optional. It must leave the search as it is, since the clock says when it is called.
  std::function<void()> take_checkpoint;

private:
  [[nodiscard]] Progress progress(const Pacer& pacer) const;
  void report(const Pacer& pacer);
  void run_rounds(Pacer& pacer);
  void run_stage(Pacer& pacer);

  std::vector<std::unique_ptr<Method>> methods_;
  RoundShape last_round_;
  Progress last_progress_;
  Status last_status_ = Status::Budget;
  bool is_solved_ = false;
  double reported_at_ = 0;
  double checkpointed_at_ = 0;
  /// The sum of the leads, which is far less noisy than the difference of two scores on different noise.
  double stage_gain_ = 0;
};

/// The task's initial state, with the setup's longest look-ahead.
Start initial_start(const Task& task, const Setup& setup);

} // namespace gradplan
