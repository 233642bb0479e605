#pragma once

#include "commands/outputs.hpp"
#include "text/progress.hpp"

namespace gradplan::cli {

/// One planner's result.
struct Run {
  std::uint64_t seed = 0;
  /// Without its trajectories.
  Evaluation evaluation;
  PlanStatistics statistics;
  /// Empty if it was not logged.
  std::filesystem::path folder;
};

struct Runs {
  std::vector<Run> each;
  /// Over all runs. With several, the standard error is that of their means.
  Evaluation evaluation;
  /// The first run's, but with the seconds and steps of all.
  PlanStatistics statistics;
  History history;
};

/// Plans, evaluates and logs `--num-samples` times with seeds in turn, packed side by side. After
/// an interrupt no further run starts. `--save` keeps the policy with the best return, and until there is
/// one, the latest checkpoint. Failures go to `errors`, unless no run gave a result.
Runs make_runs(const Options& options, const Model& model, DeferredErrors& errors);

} // namespace gradplan::cli
