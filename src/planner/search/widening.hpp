#pragma once

#include "planner/search/setup.hpp"

namespace gradplan {

/// Gives the setup as large a batch as its device runs in about the time of the usual one, or as its budget
/// affords. `weights` are those of a network. Placement must use the result, which does not open a GPU twice.
OpenBackend widen_batch(const Task& task, Setup& setup, const OpenBackend& open, double weights = 0);

} // namespace gradplan
