#pragma once

#include "planner/search/setup.hpp"

namespace gradplan {

/// The work that follows so many epochs, sized to cost a part of what they did. Its local moves are those of
/// a share of 1.
RoundShape shape_round(const Setup& setup, const Budget& budget, double epochs);
/// The shape of the longest round of plans that a budget can have.
RoundShape largest_round(const Setup& setup, const Budget& budget);
/// The length of a round when the epochs are fixed.
std::int64_t fixed_round_epochs(const Pacing& pacing, std::int64_t epochs);

/// What placement should expect of the options' own budget.
Workload expected_workload(const Setup& setup);
RoundShape expected_round(const Setup& setup, const Workload& workload);

} // namespace gradplan
