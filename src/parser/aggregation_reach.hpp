#pragma once

#include "parser/diagnostics.hpp"
#include "parser/syntax.hpp"

namespace gradplan {

/// Moves the end of an aggregation where the grammar's reading cannot be well typed and one other can:
/// - `sum_{..} a <= 1`, where a bool is needed, becomes `(sum_{..} a) <= 1`, with a warning;
/// - `Discrete_{..} a > 0`, where an object is needed, becomes `Discrete_{..} (a > 0)`.
void settle_aggregation_reach(syntax::Block& block, Diagnostics& diagnostics);

} // namespace gradplan
