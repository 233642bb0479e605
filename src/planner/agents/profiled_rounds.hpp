#pragma once

#include "runtime/backend.hpp"

#include <gradplan/profile.hpp>

namespace gradplan {

/// Plans on this device for about so many seconds, in budgets no longer than the options' own. It gives
/// nothing if no round is run, and leaves the figures that need a filled device at 0.
std::optional<RoundProfile> profile_rounds(const Model& model, PlanOptions options, const Backend& backend,
                                           double seconds);

} // namespace gradplan
