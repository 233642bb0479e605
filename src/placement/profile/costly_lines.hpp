#pragma once

#include "compiler/model/checked_model.hpp"
#include "compiler/passes/tape.hpp"

#include <gradplan/profile.hpp>

namespace gradplan {

/// The few lines that most of the sweeps' operations come from, costliest first.
std::vector<CostlyLine> costly_lines(const CheckedModel& model, const Sweeps& sweeps);

} // namespace gradplan
