#pragma once

#include "compiler/ir/program.hpp"

namespace gradplan {

/// Makes minima, maxima and signs pass on the NaN of a function outside its domain, as RDDL's do. The
/// processors' own instructions drop it, and a plan could then profit from a step that means nothing.
Program keep_nans(const Program& program);
/// Makes the `Reward` result NaN where the next state is and the episode is `Alive`. Otherwise a plan would
/// not be penalised for a NaN in the last state, or in one that only a comparison reads.
Program expose_nan_states(Program program);

} // namespace gradplan
