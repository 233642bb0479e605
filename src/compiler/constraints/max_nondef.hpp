#pragma once

#include "compiler/constraints/constraints.hpp"

namespace gradplan {

/// Whether the action satisfies max-nondef-actions.
Value within_max_nondef(const CheckedModel& model, const Dynamics& dynamics);

/// Adds max-nondef-actions, if it can bind, as the first coupling and as a check. With `skip_idle`, actions
/// that affect nothing else are left out of it, and must then stay at their defaults; returns whether any
/// are.
bool add_max_nondef(const CheckedModel& model, const Dynamics& dynamics, bool skip_idle,
                    Constraints& constraints, const std::vector<Value>& observed = {});

} // namespace gradplan
