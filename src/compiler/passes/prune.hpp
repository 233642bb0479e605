#pragma once

#include "compiler/passes/dataflow.hpp"

namespace gradplan {

/// Shrinks every node to the rows that an output depends on. Parameters are renumbered to those set in
/// `kept_parameters`, which must include the live ones; any past its end are kept too.
Program prune(const Program& program, const RowMask& kept_parameters);

} // namespace gradplan
