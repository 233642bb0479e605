#pragma once

#include "planner/schedule/placement.hpp"
#include "planner/search/champion.hpp"
#include "planner/search/climber.hpp"
#include "planner/search/look_ahead.hpp"
#include "planner/search/pacing.hpp"
#include "planner/search/plan_steps.hpp"
#include "planner/search/population.hpp"

#include <atomic>

namespace gradplan {

/// Spends a budget on a plan, in rounds: train the population, judge it in the exact model, keep the
/// champion, and, unless the epochs are fixed, drop the losers and try local moves.
class Search {
public:
  Search(const Task& task, const Setup& setup, const std::atomic<bool>& cancelled,
         const OpenBackend& open = Backend::open);
  /// Goes on from another search, on its devices, with a task that has other non-fluents.
  Search(const Task& task, const Setup& setup, Search& before);

  /// Starts afresh. `state` is flat, and `budget` is what will be spent on it.
  void begin(int step, std::span<const double> state, const Budget& budget);
  /// After `begin`, starts from this plan's steps from the current one on.
  void seed(const StepPlan& plan);
  /// Starts from the last plans, shifted to this step, which must not be before theirs.
  void advance(int step, std::span<const double> state, const Budget& budget);
  Progress improve(const Budget& budget);

  /// The best plan, from the current step on, and one of its steps.
  [[nodiscard]] std::span<const double> steps() const { return champion_.steps(outlook_.horizon); }
  [[nodiscard]] std::span<const double> step(int index) const { return champion_.step(index); }
  [[nodiscard]] int horizon() const { return outlook_.horizon; }
  [[nodiscard]] const Backend& backend() const { return kernels_.backend; }
  /// Compiling that had to be done after the first round.
  [[nodiscard]] double late_compile_seconds() const { return late_compile_seconds_; }

private:
  /// A scenario is judged on so many, and only to report progress.
  static constexpr int kScenarioSamples = 16;

  Search(const Task& task, const Setup& setup, const std::atomic<bool>& cancelled, Kernels kernels);

  [[nodiscard]] bool is_hindsight() const { return setup_.options.mode == Mode::Hindsight; }
  [[nodiscard]] bool is_over(const Pacer& pacer) const {
    return cancelled_ || task_.slots().empty() || pacer.is_over();
  }
  /// Whether the plan's last step is the episode's, and no later decision will plan it again.
  [[nodiscard]] bool may_end_idly() const {
    return !setup_.is_online() || (!setup_.options.receding && step_ + 1 == setup_.horizon);
  }
  [[nodiscard]] bool has_shape_of(Search& other);
  void measure_costs();
  void prepare_decisions();
  void prepare_multipliers();
  void look_from(int step, std::span<const double> state);
  void train(Pacer& pacer);
  Champion::Verdict contest(Pacer& pacer, const RoundShape& round);
  void judge(Pacer& pacer, const RoundShape& round);
  void climb(Pacer& pacer, const RoundShape& round);
  void follow_first_scenario();
  void restart_faulty();
  void report_nan(int plan);
  void add_multipliers(Pacer& pacer);
  std::span<double> buffer() { return std::span(steps_).first(task_.slots().size() * outlook_.horizon); }

  const Task& task_;
  const Setup& setup_;
  const std::atomic<bool>& cancelled_;
  Random random_;
  Kernels kernels_;
  Population population_;
  Champion champion_;
  LookAhead look_ahead_;
  std::optional<Climber> climber_;
  /// The trainer with multipliers, from when it is loaded until it is needed.
  std::unique_ptr<Trainer> constrained_trainer_;
  Outlook outlook_;
  int step_ = 0;
  bool warm_ = false;
  /// The first episode's plans are drawn beforehand.
  bool begun_ = false;
  /// Keys the training noise.
  unsigned epoch_ = 0;
  std::vector<double> steps_;
  std::vector<Score> scores_;
  std::vector<int> order_;

  Costs costs_;
  /// As measured at the start, so that the look-ahead does not waver.
  Costs first_costs_;
  /// The share of effort for local moves, which follows their success, and the moves that are due.
  double climbing_ = kUsualClimbing;
  double climbing_credit_ = 0;
  /// What training has added to the champion's value since the last climb.
  double training_gain_ = 0;
  double late_compile_seconds_ = 0;
  /// What `begin` took, which the next budget pays for.
  double preparation_seconds_ = 0;
  bool nan_reported_ = false;
  bool haste_reported_ = false;
};

} // namespace gradplan
