#pragma once

#include "compiler/ir/program.hpp"

namespace gradplan {

/// Makes minima, maxima and signs pass on the NaN of a function outside its domain, as RDDL's do. The
/// processors' own instructions drop it, and a plan could then profit from a step that means nothing.
Program keep_nans(const Program& program);

} // namespace gradplan
