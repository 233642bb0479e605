#pragma once

#include <gradplan/planner.hpp>

namespace gradplan::testing {

/// The defaults on the CPU. With no budget, planning stops when it has converged.
PlanOptions cpu_options(Mode mode = Mode::Offline, std::optional<std::int64_t> epochs = std::nullopt);

/// Plans and plays, on a clock that hardly moves, so that a slow machine changes nothing. The interpreter
/// checks that each recorded action is legal and each state allowed.
Evaluation plan_legally(const Model& model, const PlanOptions& options = cpu_options(), int episodes = 0);

} // namespace gradplan::testing
