#pragma once

#include "engine/score.hpp"

#include <optional>

namespace gradplan {

/// Says when a population that has stalled starts afresh, and when it goes back to the incumbent. It is for
/// one budget.
class RestartSchedule {
public:
  enum class Step { GoOn, Restart, Return };

  /// `leader` is the round's best score, on so many `samples`, and `spent` the budget's share so far.
  Step after_round(const Score& leader, const Score& incumbent, double spent, int samples = 1);
  /// The parts of that for a search with no time limit, which decides for itself when to restart.
  void restart(const Score& incumbent, double spent);
  void catch_up(const Score& leader, const Score& incumbent) {
    is_behind_ = is_behind_ && incumbent.beats(leader);
  }
  /// Whether the population has restarted and is still behind. The incumbent would take it over if it joined.
  [[nodiscard]] bool is_behind() const { return is_behind_; }
  /// A factor on how far from the default actions new plans are drawn, at the least. It grows with each
  /// restart.
  [[nodiscard]] double widening() const { return widening_; }
  /// The budget's share that was spent at the last restart.
  [[nodiscard]] double started_at() const { return started_at_; }

private:
  Step finish();

  /// Of the current start: when it was made, and its last worthwhile gain with the rounds since.
  double started_at_ = 0;
  double gained_at_ = 0;
  Score at_gain_;
  int idle_rounds_ = 0;
  /// The incumbent's value at the last restart.
  std::optional<double> to_beat_;
  /// The first round's leader's value.
  std::optional<double> first_;
  double widening_ = 1;
  bool is_behind_ = false;
  bool is_finished_ = false;
};

} // namespace gradplan
