#pragma once

#include <gradplan/planner.hpp>
#include <gradplan/profile.hpp>

#include <filesystem>
#include <vector>

namespace gradplan::cli {

enum class Command { Plan, Act, Simulate, Profile, Check, Step };

enum class Display { None, Generic, Navigation };

/// What the command line asks for.
struct Options {
  Command command = Command::Plan;
  std::vector<std::filesystem::path> files;
  LoadOptions load;
  /// Its execution, horizon and samples serve `simulate` and `step` too.
  PlanOptions plan;
  EvaluationOptions evaluation;
  /// All but its `plan`, which is the one above.
  ProfileOptions profile;
  std::filesystem::path trace_file;
  Baseline baseline = Baseline::Noop;
  Display display = Display::None;
  bool verbose = false;
  bool json = false;
  /// Whether to add the `>>` lines that scripts written for tf-plan look for.
  bool tf_plan_totals = false;
};

} // namespace gradplan::cli
