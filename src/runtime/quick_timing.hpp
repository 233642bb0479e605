#pragma once

#include "runtime/clock.hpp"

#include <algorithm>

namespace gradplan {

/// The least time of an epoch over a few launches of some milliseconds; `run` is given their epochs. An
/// epoch that is long is run only once.
template <class Run> double quick_epoch_seconds(const Run& run) {
  constexpr double kLaunchSeconds = 0.003;
  constexpr double kLongSeconds = 0.5;
  const auto timed = [&](int epochs) { return seconds_of([&] { run(epochs); }) / epochs; };
  const double first = timed(1);
  if (first > kLongSeconds) {
    return first;
  }
  const double single = std::min(first, timed(1));
  const int epochs = static_cast<int>(std::min(kLaunchSeconds / single, 1000.0));
  return epochs < 2 ? single : std::min(timed(epochs), timed(epochs));
}

} // namespace gradplan
