#pragma once

#include "compiler/model/problem.hpp"
#include "compiler/model/symbols.hpp"

namespace gradplan {

/// Enters the domain's types, with the instance's objects.
void declare_types(const Problem& problem, Symbols& symbols, const CheckedModel& model,
                   Diagnostics& diagnostics);

/// Enters the domain's fluents and lays out the flat vectors, filled with defaults. Needs the types.
void declare_fluents(const syntax::Block& domain, Symbols& symbols, CheckedModel& model,
                     Diagnostics& diagnostics);

} // namespace gradplan
