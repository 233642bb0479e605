#pragma once

#include <chrono>

namespace gradplan {

/// Monotonic seconds. Whatever spends a budget is given one, so that a test can supply its own.
class Clock {
public:
  virtual ~Clock() = default;

  [[nodiscard]] virtual double now() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count() -
           excluded_;
  }
  /// Leaves out time that was spent waiting for other threads.
  void exclude(double seconds) { excluded_ += seconds; }

  template <class Work> double seconds_of(const Work& work) const {
    const double start = now();
    work();
    return now() - start;
  }

private:
  double excluded_ = 0;
};

inline const Clock kWallClock;

} // namespace gradplan
