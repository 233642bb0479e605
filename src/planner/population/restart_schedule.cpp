#include "planner/population/restart_schedule.hpp"

#include "planner/search/constants.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gradplan {

RestartSchedule::Step RestartSchedule::finish() {
  is_finished_ = true;
  return std::exchange(is_behind_, false) ? Step::Return : Step::GoOn;
}

RestartSchedule::Step RestartSchedule::after_round(const Score& leader, const Score& incumbent, double spent,
                                                   int samples) {
  if (is_finished_ || spent > kRestarts.most_share) {
    return finish();
  }
  first_ = first_.value_or(leader.value);
  catch_up(leader, incumbent);
  // Two scores on different noise differ by this much by chance.
  const double noise = kIncumbent.standard_errors * leader.spread * std::sqrt(2.0 / samples);
  const double least_gain = kRestarts.least_gain * std::abs(leader.value);
  Score pessimistic = leader;
  pessimistic.value -= least_gain;
  ++idle_rounds_;
  if (pessimistic.beats(at_gain_)) {
    at_gain_ = leader;
    gained_at_ = spent;
    idle_rounds_ = 0;
  }
  if (idle_rounds_ < kRestarts.least_rounds ||
      spent - gained_at_ < kRestarts.idle_share * (gained_at_ - started_at_)) {
    return Step::GoOn;
  }
  // Two starts that end alike suggest a single optimum, where the time is better spent on precision.
  // Not so if neither gained anything: that is a plateau.
  const bool has_repeated = to_beat_ && std::abs(leader.value - *to_beat_) <= least_gain + noise &&
                            std::abs(leader.value - first_.value_or(0)) > noise;
  if (has_repeated || spent + gained_at_ - started_at_ > kRestarts.most_share) {
    return finish();
  }
  restart(incumbent, spent);
  return Step::Restart;
}

void RestartSchedule::restart(const Score& incumbent, double spent) {
  started_at_ = gained_at_ = spent;
  at_gain_ = {};
  idle_rounds_ = 0;
  to_beat_ = incumbent.value;
  is_behind_ = true;
  widening_ = std::min(widening_ * kRestarts.widening, kRestarts.most_widening);
}

} // namespace gradplan
