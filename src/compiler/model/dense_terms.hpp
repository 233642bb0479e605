#pragma once

#include "compiler/model/checked_model.hpp"
#include "parser/diagnostics.hpp"

namespace gradplan {

/// Counts the aggregation terms of one step, before non-fluents remove any, and refuses more than the
/// stated limit at the costliest expression.
double limit_dense_terms(const CheckedModel& model, const Diagnostics& diagnostics);

} // namespace gradplan
