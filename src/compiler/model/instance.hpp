#pragma once

#include "compiler/model/problem.hpp"
#include "compiler/model/symbols.hpp"

namespace gradplan {

/// Sets the non-fluents, initial state, horizon, discount and max-nondef-actions. Needs the fluents.
void apply_instance(const Problem& problem, const Symbols& symbols, CheckedModel& model,
                    Diagnostics& diagnostics);

/// The `c` of `horizon = terminate-when (c)`, or null.
const syntax::Expr* horizon_condition(const syntax::Block& instance);

} // namespace gradplan
