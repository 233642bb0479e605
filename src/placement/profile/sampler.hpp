#pragma once

#include "core/clock.hpp"

#include <gradplan/profile.hpp>

#include <functional>

namespace gradplan {

/// The median and deciles of at least one sample.
Timing summarize_samples(std::vector<double> seconds);
/// Whether the two cannot be told apart.
bool overlap(const Timing& a, const Timing& b);
/// Whether the repeats differ too much for their median to be relied on.
bool is_unsteady(const Timing& timing);

/// Times work on one device, and puts every run on the trace.
class Sampler {
public:
  /// `origin` is the trace's zero on the clock.
  Sampler(std::vector<TraceEvent>& trace, double origin, DeviceKind device, double sample_seconds)
      : trace_(trace), origin_(origin), device_(device), sample_seconds_(sample_seconds) {}

  double once(const std::string& name, const std::function<void()>& work);
  /// The time of one unit of work that can be done `count` at a time. After a warm-up, runs are sized to
  /// last about 10 ms, as the planner's launches are. `count` receives that size.
  Timing steady(const std::string& name, const std::function<void(int count)>& work, int* count = nullptr);
  /// The same, for work that is done one call at a time.
  double median(const std::string& name, const std::function<void()>& work);

private:
  std::vector<TraceEvent>& trace_;
  double origin_;
  DeviceKind device_;
  double sample_seconds_;
};

} // namespace gradplan
