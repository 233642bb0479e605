#pragma once

#include "planner/search/judge.hpp"
#include "planner/setup.hpp"

namespace gradplan {

/// Chooses how far each online decision looks. Where discrete choices answer a stream of chance events, a
/// plan's later steps will never be executed as they stand: they only add noise, and hold the first step
/// to an old schedule. Where the reward lies at the end of a long way, the whole horizon is needed.
class LookAhead {
public:
  LookAhead(const Task& task, const Setup& setup, Judge& judge);

  /// A new episode starts with the whole horizon.
  void reset();
  void take_over(const LookAhead& other);
  /// `outlook` has the most steps that may be looked at, and `champion` as many.
  int choose(Outlook& outlook, std::span<const double> champion);

private:
  struct Gain {
    /// Over the no-op.
    double value = 0;
    double spread = 0;
    bool is_clear = false;
  };

  Gain measure(Outlook& outlook, int horizon);

  Judge& judge_;
  int width_;
  bool is_free_;
  /// The champion and the no-op.
  TiledArray pair_;
  bool is_short_ = false;
  int idle_decisions_ = 0;
};

} // namespace gradplan
