#pragma once

#include <gradplan/planner.hpp>

namespace gradplan::testing {

/// The defaults on the CPU. With no budget, planning stops when it has converged.
PlanOptions cpu_options(Mode mode = Mode::Offline, std::optional<std::int64_t> epochs = std::nullopt);

/// Plans and plays, on a clock that hardly moves, so that a slow machine changes nothing. The interpreter
/// checks that each recorded action is legal and each state allowed.
Evaluation plan_legally(const Model& model, const PlanOptions& options = cpu_options(), int episodes = 0);

/// A plan's first episode, with what its planner says of it.
struct Planned {
  Evaluation evaluation;
  PlanStatistics statistics;
  std::vector<std::string> warnings;

  [[nodiscard]] const std::vector<double>& action(int step) const {
    return evaluation.trajectories.at(0).steps.at(step).action;
  }
};

/// On the same clock, with no checks.
Planned plan_and_play(const Model& model, PlanOptions options = cpu_options(), int episodes = 0);

} // namespace gradplan::testing
