#pragma once

#include "engine/score.hpp"

#include <optional>

namespace gradplan {

/// Says when a population that has stalled starts afresh, and when it goes back to the incumbent. It is for
/// one budget, and for scores without noise.
class RestartSchedule {
public:
  enum class Step { GoOn, Restart, Return };

  /// `leader` is the round's best score, and `spent` the budget's share so far.
  Step after_round(const Score& leader, const Score& incumbent, double spent);
  /// Whether the population has restarted and is still behind. The incumbent would take it over if it joined.
  [[nodiscard]] bool is_behind() const { return is_behind_; }

private:
  Step finish();

  /// Of the current start: when it was made, and its last worthwhile gain with the rounds since.
  double started_at_ = 0;
  double gained_at_ = 0;
  Score at_gain_;
  int idle_rounds_ = 0;
  /// The incumbent's value at the last restart.
  std::optional<double> to_beat_;
  bool is_behind_ = false;
  bool is_finished_ = false;
};

} // namespace gradplan
