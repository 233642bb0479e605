#pragma once

#include <gradplan/execution.hpp>

#include <cstdint>

namespace gradplan {

/// What a planner has done so far.
struct PlanStatistics {
  DeviceKind device = DeviceKind::Cpu;
  int plans = 0;
  int samples = 0;
  /// Epochs run for the offline plan, or summed over the decisions of the latest episode.
  std::int64_t epochs = 0;
  double compile_seconds = 0;
  double optimize_seconds = 0;
  double evaluate_seconds = 0;
};

} // namespace gradplan
