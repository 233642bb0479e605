#pragma once

#include "planner/network/network_kernels.hpp"
#include "planner/placement.hpp"

namespace gradplan {

/// Chooses the device, unless the options name one, and compiles.
std::unique_ptr<NetworkKernels> place_networks(const Blueprint& blueprint, const Setup& setup,
                                               const OpenBackend& open);

} // namespace gradplan
