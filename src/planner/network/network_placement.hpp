#pragma once

#include "planner/network/network_kernels.hpp"
#include "planner/schedule/choice.hpp"
#include "planner/schedule/placement.hpp"

namespace gradplan {

/// Chooses the devices, unless the options name them, and compiles.
std::unique_ptr<NetworkKernels> place_networks(const Blueprint& blueprint, const Setup& setup,
                                               const OpenBackend& open);

/// Predicts the cost on several cards like that of `one`, from the cost on that.
Candidate predict_networks_on_gpus(const Candidate& on_one, int gpus, const NetworkKernels& one);

} // namespace gradplan
