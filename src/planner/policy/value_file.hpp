#pragma once

#include "planner/policy/fluent_record.hpp"
#include "planner/values/value_function.hpp"

namespace gradplan::saved {

Json value_json(const FluentRecord& states, const ValueFunction& function);
ValueFunction read_value(const FluentRecord& states, const Part& part);

} // namespace gradplan::saved
