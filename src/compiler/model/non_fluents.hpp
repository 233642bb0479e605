#pragma once

#include "compiler/model/ground_names.hpp"

namespace gradplan {

/// A copy with these values. Throws if a position does not exist, or a value is not of its type.
CheckedModel set_non_fluents(const CheckedModel& model, const GroundNames& names,
                             std::vector<NonFluentValue> values);

/// Throws unless both have the same fluents over the same objects, so that their vectors mean the same.
void require_same_fluents(const CheckedModel& model, const CheckedModel& other);

} // namespace gradplan
