#pragma once

#include <gradplan/planner.hpp>

#include <filesystem>
#include <vector>

namespace gradplan::cli {

enum class Command { Plan, Act, Simulate, Check, Step };

enum class Display { None, Generic, Navigation };

/// What the command line asks for.
struct Options {
  Command command = Command::Plan;
  std::vector<std::filesystem::path> files;
  LoadOptions load;
  /// Its execution, horizon and samples serve `simulate` and `step` too.
  PlanOptions plan;
  EvaluationOptions evaluation;
  Baseline baseline = Baseline::Noop;
  Display display = Display::None;
  bool verbose = false;
  bool json = false;
  /// Whether to add the `>>` lines that scripts written for tf-plan look for.
  bool tf_plan_totals = false;
};

} // namespace gradplan::cli
