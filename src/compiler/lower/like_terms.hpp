#pragma once

#include "compiler/model/checked_model.hpp"

#include <optional>

namespace gradplan {

/// The same model, in which the like terms of each long run of `+` and `-`, `*`, `^`, `|`, `min` or `max` are
/// one aggregation, so that code size follows the number of shapes and not of terms. Terms are alike if they
/// differ only in numbers, objects and ground non-fluents, which move to new non-fluents after the model's
/// own. Nothing if no run is that long.
std::optional<CheckedModel> roll_like_terms(const CheckedModel& model);

/// Whether `roll_like_terms` made this aggregation.
bool is_rolled(const CheckedModel& model, const Expr& aggregation);

} // namespace gradplan
