#pragma once

#include "planner/search/setup.hpp"

namespace gradplan {

/// Gives the setup as large a batch as the device runs in about the time of the usual one, or as its budget
/// affords. `weights` are those of a network.
void widen_for(const Backend& backend, const Task& task, Setup& setup, double weights = 0);
/// The same for the device that the options name, and under `Auto` for the CPU. Placement must use the
/// result, which does not open a GPU twice.
OpenBackend widen_batch(const Task& task, Setup& setup, const OpenBackend& open, double weights = 0);
/// Its part for networks on a CPU that has a core for each: more of them, and a whole tile of samples if the
/// time allows.
void widen_networks_for_cpu(Setup& setup, double weights, int lanes, int cores);

} // namespace gradplan
