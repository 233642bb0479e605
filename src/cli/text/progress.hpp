#pragma once

#include "options.hpp"
#include "stopwatch.hpp"

#include <mutex>

namespace gradplan::cli {

/// What a planner reported while it made its plan, or over its first episode when online.
struct History {
  /// Thinned out when long. Epochs and seconds count on from one decision to the next.
  std::vector<Progress> curve;
  std::vector<double> decision_seconds;
};

/// Follows planners: with a bar on a terminal, with a line each second under `--verbose`, and by keeping
/// the history of the first run.
class ProgressWatch {
public:
  /// `steps` is the horizon.
  ProgressWatch(const Options& options, int steps);
  ProgressWatch(const ProgressWatch&) = delete;
  ProgressWatch& operator=(const ProgressWatch&) = delete;
  ~ProgressWatch();

  /// For the `on_progress` of one run, on any thread.
  std::function<void(const Progress&)> listener(int run = 0);
  History finish();

private:
  struct Place;

  void record(const Progress& progress, bool new_decision);
  void draw(const Progress& progress);

  const Options& options_;
  int steps_;
  int columns_;
  std::mutex mutex_;
  /// The share of all runs that is done.
  double done_ = 0;
  std::optional<Stopwatch> since_start_;
  double start_share_ = 0;
  std::optional<Stopwatch> since_bar_;
  std::optional<Stopwatch> since_line_;

  History history_;
  /// The totals before the current decision, and with it.
  Progress before_;
  Progress latest_;
  std::int64_t reports_ = 0;
  std::int64_t stride_ = 1;
};

} // namespace gradplan::cli
