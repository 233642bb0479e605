#pragma once

#include "planner/champion.hpp"
#include "planner/climber.hpp"
#include "planner/placement.hpp"
#include "planner/population.hpp"

#include <atomic>

namespace gradplan {

/// Spends a budget on a plan, in rounds: train the population, judge it in the exact model, keep the
/// champion, and, unless the epochs are fixed, drop the losers and try local moves.
class Search {
public:
  Search(const Task& task, const Setup& setup, const std::atomic<bool>& cancelled);

  /// Starts afresh, or from the last plans shifted by one step. `state` is flat.
  void begin(int step, std::span<const double> state, bool warm);
  Progress improve(const Budget& budget);

  /// One step of the best plan.
  [[nodiscard]] std::span<const double> step(int index) const;
  [[nodiscard]] DeviceKind device() const { return kernels_.backend.kind; }
  /// Compiling that had to be done after the first round.
  [[nodiscard]] double late_compile_seconds() const { return late_compile_seconds_; }

private:
  /// One call of `improve`.
  struct Run {
    Budget budget;
    double start = 0;
    double deadline = 0;
    std::int64_t epochs = 0;
    std::int64_t epochs_at_gain = 0;
    int rounds = 0;
    int rounds_at_gain = 0;
    bool last_round = false;
  };

  [[nodiscard]] bool is_over(const Run& run) const;
  [[nodiscard]] std::int64_t round_epochs(Run& run) const;
  [[nodiscard]] double cooling(const Run& run) const;
  [[nodiscard]] int judging_samples(std::int64_t epochs) const;
  [[nodiscard]] Progress progress(const Run& run) const;
  void train(Run& run, std::int64_t epochs);
  /// Returns what the champion's value gained.
  double contest(Run& run, int samples);
  void judge(Run& run, int samples);
  void climb(Run& run, std::int64_t epochs);
  void restart_faulty(std::span<const Score> scores);
  void add_multipliers(Run& run);
  std::span<double> buffer() { return std::span(steps_).first(task_.slots().size() * outlook_.horizon); }

  const Task& task_;
  const Setup& setup_;
  const std::atomic<bool>& cancelled_;
  Random random_;
  Kernels kernels_;
  Population population_;
  Champion champion_;
  std::optional<Climber> climber_;
  Outlook outlook_;
  int step_ = 0;
  /// Keys the training noise.
  unsigned epoch_ = 0;
  std::vector<double> steps_;
  std::vector<Score> scores_;
  std::vector<int> order_;

  /// Seconds for one epoch of one step, and for judging a round; 0 until measured.
  double epoch_step_seconds_ = 0;
  double judging_seconds_ = 0;
  /// Local moves tried for each epoch; it follows their success.
  double climbing_ = 0.3;
  double climbing_credit_ = 0;
  /// What training has added to the champion's value since the last climb.
  double training_gain_ = 0;
  double late_compile_seconds_ = 0;
  bool nan_reported_ = false;
};

} // namespace gradplan
