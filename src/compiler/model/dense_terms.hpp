#pragma once

#include "compiler/model/checked_model.hpp"
#include "parser/diagnostics.hpp"

namespace gradplan {

/// Refuses a model whose step has more aggregation terms than the stated limit, at its costliest
/// expression. Non-fluent guards are not taken into account.
void limit_dense_terms(const CheckedModel& model, const Diagnostics& diagnostics);

} // namespace gradplan
