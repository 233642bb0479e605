#pragma once

#include "planner/champion.hpp"
#include "planner/climber.hpp"
#include "planner/look_ahead.hpp"
#include "planner/pacing.hpp"
#include "planner/placement.hpp"
#include "planner/population.hpp"

#include <atomic>

namespace gradplan {

/// Spends a budget on a plan, in rounds: train the population, judge it in the exact model, keep the
/// champion, and, unless the epochs are fixed, drop the losers and try local moves.
class Search {
public:
  Search(const Task& task, const Setup& setup, const std::atomic<bool>& cancelled,
         const OpenBackend& open = Backend::open);

  /// Starts afresh, or from the last plans shifted by one step. `state` is flat.
  void begin(int step, std::span<const double> state, bool warm);
  Progress improve(const Budget& budget);

  /// One step of the best plan.
  [[nodiscard]] std::span<const double> step(int index) const;
  [[nodiscard]] DeviceKind device() const { return kernels_.backend.kind; }
  /// Compiling that had to be done after the first round.
  [[nodiscard]] double late_compile_seconds() const { return late_compile_seconds_; }

private:
  [[nodiscard]] bool is_hindsight() const { return setup_.options.mode == Mode::Hindsight; }
  [[nodiscard]] bool is_over(const Pacer& pacer) const {
    return cancelled_ || task_.slots().empty() || pacer.is_over();
  }
  void measure_costs();
  void train(Pacer& pacer);
  Champion::Verdict contest(Pacer& pacer, const RoundShape& round);
  void judge(Pacer& pacer, const RoundShape& round);
  void climb(Pacer& pacer, const RoundShape& round);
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
  Outlook outlook_;
  int step_ = 0;
  bool warm_ = false;
  /// The first episode's plans are drawn beforehand.
  bool begun_ = false;
  int affordable_horizon_ = 1;
  /// Keys the training noise.
  unsigned epoch_ = 0;
  std::vector<double> steps_;
  std::vector<Score> scores_;
  std::vector<int> order_;

  Costs costs_;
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
