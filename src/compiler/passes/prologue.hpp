#pragma once

#include "compiler/passes/tape.hpp"

namespace gradplan {

/// Moves all that follows from a step's parameters alone into a prologue, which runs once for all the samples
/// of a plan. It records the values that the sweeps need, and they read those as `Array::Prepared`, in place
/// of any parameter. Needs sweeps that have no tape yet.
Sweeps split_prologue(const Program& forward, const Program& backward);

} // namespace gradplan
