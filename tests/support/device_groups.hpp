#pragma once

#include "engine/shards/sharded_trainer.hpp"
#include "support/probes.hpp"

namespace gradplan::testing {

/// A group with a device of its own for each speed.
inline Devices group_with_speeds(DeviceKind kind, const std::vector<double>& speeds,
                                 Precision precision = Precision::F64) {
  std::vector<Backend> backends(speeds.size());
  for (Backend& backend : backends) {
    backend = backend_of(kind, precision, 1);
  }
  Devices devices = group_of(backends, nullptr);
  devices.group->speeds = speeds;
  return devices;
}

/// Opens one thread of the CPU in the place of each GPU, so that sharded planning can be run anywhere.
inline Backend cpu_for_gpu(DeviceKind /*kind*/, const Execution& execution) {
  return backend_of(DeviceKind::Cpu, execution.precision, 1);
}

} // namespace gradplan::testing
