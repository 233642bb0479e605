#pragma once

#include <chrono>

namespace gradplan {

/// How long this thread has waited for the other planners of a pack.
inline thread_local double seconds_in_queue = 0;

/// Seconds on this thread's clock, which never jumps. It stands still while the thread waits for the rest
/// of a pack, so that a packed planner spends its budget, and sizes its launches, as it would alone.
inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count() -
         seconds_in_queue;
}

template <class Work> double seconds_of(const Work& work) {
  const double start = now();
  work();
  return now() - start;
}

} // namespace gradplan
