#pragma once

#include "planner/schedule/placement.hpp"
#include "runtime/shards/fleet.hpp"
#include "support/probes.hpp"

namespace gradplan::testing {

/// A fleet with a device of its own for each speed.
inline Backend fleet_of(DeviceKind kind, const std::vector<double>& speeds,
                        Precision precision = Precision::F64) {
  std::vector<Backend> backends(speeds.size());
  for (Backend& backend : backends) {
    backend = backend_of(kind, precision, 1);
  }
  const auto fleet = std::make_shared<Fleet>(backends, nullptr);
  fleet->speeds = speeds;
  return Fleet::backend_of(fleet);
}

/// Opens one thread of the CPU in the place of each GPU, so that sharded planning can be run anywhere.
inline Backend cpu_for_gpu(DeviceKind /*kind*/, const Execution& execution) {
  return backend_of(DeviceKind::Cpu, execution.precision, 1);
}

} // namespace gradplan::testing
