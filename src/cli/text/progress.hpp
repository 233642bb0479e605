#pragma once

#include "options.hpp"

#include <cmath>
#include <mutex>

namespace gradplan::cli {

/// What a planner reported while it made its plan, or over its first episode when online.
struct History {
  /// Thinned out when long. Epochs and seconds count on from one decision to the next.
  std::vector<Progress> curve;
  std::vector<double> decision_seconds;
};

/// Shows how far scoring has got, as `ProgressMonitor` does for planning, and ends it after an interrupt.
class ScoringMonitor final : public EvaluationMonitor {
public:
  explicit ScoringMonitor(const Options& options) : options_(options) {}
  ScoringMonitor(const ScoringMonitor&) = delete;
  ScoringMonitor& operator=(const ScoringMonitor&) = delete;
  ~ScoringMonitor() override;

  bool proceed(int episodes, int wanted, double seconds) override;

private:
  const Options& options_;
  std::mutex mutex_;
  double last_line_ = -HUGE_VAL;
};

/// Shows progress with a bar on a terminal or a line each second under `--verbose`, and keeps
/// the history of the first run.
class ProgressMonitor {
public:
  /// `steps` is the horizon.
  ProgressMonitor(const Options& options, int steps);
  ProgressMonitor(const ProgressMonitor&) = delete;
  ProgressMonitor& operator=(const ProgressMonitor&) = delete;
  ~ProgressMonitor();

  /// For the `on_progress` of one run, on any thread.
  std::function<void(const Progress&)> listener(int run = 0);
  History finish();

private:
  void record(const Progress& progress);
  void draw(const Progress& progress);

  const Options& options_;
  int steps_;
  int columns_;
  std::mutex mutex_;
  /// The share of all runs that is done.
  double done_ = 0;
  /// The same for each run and episode.
  std::map<std::pair<int, int>, double> shares_;
  /// When the bar was first drawn, and the share that was done by then.
  std::optional<double> start_;
  double start_share_ = 0;
  double last_bar_ = -HUGE_VAL;
  double last_line_ = -HUGE_VAL;

  History history_;
  /// The totals before the current decision, and with it.
  Progress before_;
  Progress latest_;
  std::int64_t reports_ = 0;
  std::int64_t stride_ = 1;
};

} // namespace gradplan::cli
