#pragma once

#include "placement/profile/profiler.hpp"

namespace gradplan {

inline int batch_of(const DeviceProfile& device) {
  return device.plans * device.samples;
}

/// Runs real rounds on a bench's device, and compares their rate with that of the training kernel at a batch
/// that fills it.
std::optional<RoundProfile> measure_rounds(const ProfiledSearch& search, const DeviceBench& bench,
                                           Sampler sampler, double sample_seconds);

} // namespace gradplan
