#pragma once

#include "engine/trainer.hpp"

namespace gradplan {

/// How a trainer of plans, sharded or not, lays out its rates in these rows.
kernel::PlanRates plan_rates(const Trainer& trainer, const kernel::PlanArray& rows);
/// Gives one plan a rate for each slot of a step, on the host. A negative one marks a multiplier.
void set_rates(Trainer& trainer, int plan, std::span<const double> rates);

} // namespace gradplan
