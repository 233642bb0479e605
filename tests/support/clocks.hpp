#pragma once

#include "core/clock.hpp"

#include <atomic>

namespace gradplan::testing {

/// Moves only when it is told to, and by `tick` each time that it is read.
class FakeClock final : public Clock {
public:
  explicit FakeClock(double tick = 0) : tick_(tick) {}

  [[nodiscard]] double now() const override { return time_ += tick_; }
  void advance(double seconds) { time_ += seconds; }

private:
  double tick_;
  mutable std::atomic<double> time_ = 0;
};

} // namespace gradplan::testing
