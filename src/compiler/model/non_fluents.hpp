#pragma once

#include "compiler/model/ground_names.hpp"

namespace gradplan {

/// A copy with these values. Throws if a position does not exist, or a value is not of its type.
CheckedModel set_non_fluents(const CheckedModel& model, const GroundNames& names,
                             std::vector<NonFluentValue> values);

/// Whether both have the same fluents over the same objects, so that their vectors mean the same.
bool has_same_fluents(const CheckedModel& model, const CheckedModel& other);

} // namespace gradplan
