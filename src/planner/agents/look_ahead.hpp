#pragma once

#include "planner/search/search.hpp"

namespace gradplan {

/// The longest look-ahead at which a few rounds fit in a decision's time.
int affordable_horizon(const Setup& setup, const Budget& budget, const Costs& costs);

} // namespace gradplan
