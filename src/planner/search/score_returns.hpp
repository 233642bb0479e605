#pragma once

#include "planner/search/judge.hpp"

namespace gradplan {

/// From the returns of some episodes, which it reorders, and their mean amounts of missed constraints.
Score score_returns(std::span<double> returns, double illegal, double broken, const Objective& objective);

} // namespace gradplan
