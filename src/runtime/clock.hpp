#pragma once

#include <chrono>

namespace gradplan {

/// Seconds on a clock that never jumps.
inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

template <class Work> double seconds_of(const Work& work) {
  const double start = now();
  work();
  return now() - start;
}

} // namespace gradplan
