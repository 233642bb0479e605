#pragma once

#include "planner/schedule/forecast.hpp"
#include "planner/search/judge.hpp"

#include <functional>

namespace gradplan {

/// Gives the seconds that some work takes over the full look-ahead. The work is told how far to look.
using Timer = std::function<double(const std::function<void(int horizon)>& work)>;

/// Spends a few milliseconds. If the full horizon would take longer, it extrapolates from shorter ones.
Timer frugal_timer(int horizon);

/// Runs a schedule's kernels as a search would, to time them. Clear the trainer afterwards.
class Trial {
public:
  Trial(const Task& task, const Setup& setup, Trainer& trainer, Judge& judge);

  [[nodiscard]] double epoch_seconds(const Timer& timer, const Workload& workload);
  /// Judging and selection once, with the transfers that they cause.
  [[nodiscard]] double judging_seconds(const Timer& timer, const RoundShape& round);
  [[nodiscard]] double local_move_seconds(const Timer& timer, const RoundShape& round);
  [[nodiscard]] double round_seconds(const Timer& timer, const RoundShape& round);
  /// The least that makes a device allocate and launch what it will need, so that it fails now if at all.
  void rehearse();

private:
  void train(int horizon, int epochs);
  void score(const TiledArray& plans, int count, int horizon, int samples);
  [[nodiscard]] TiledArray judges_plans(int count) const;

  const Setup& setup_;
  Trainer& trainer_;
  Judge& judge_;
  Outlook outlook_;
};

} // namespace gradplan
