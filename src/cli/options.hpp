#pragma once

#include "io/output.hpp"

#include <gradplan/bundle.hpp>
#include <gradplan/planner.hpp>
#include <gradplan/profile.hpp>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace gradplan::cli {

class Peers;

enum class Command { Plan, Act, Simulate, Many, Profile, Check, Step, Devices, Bundle };

enum class Display { None, Generic, Navigation };

/// Step t gets `start + t * delta` epochs, as far as `last`.
struct EpochSchedule {
  int start = 0;
  int last = 0;
  int delta = 0;
};

/// What the command line asks for.
struct Options {
  Command command = Command::Plan;
  /// As it was typed; empty in tf-plan's first form, which has none.
  std::string command_name;
  /// Whether it is `tensorplan`, `straightline` or `hindsight`.
  bool tf_plan_command = false;
  /// Each option that was given, by its long name. A switch has an empty value.
  std::map<std::string, std::string> given;

  /// The problem as it was named, and the files that this stands for.
  std::vector<std::string> problem;
  std::vector<std::filesystem::path> files;
  LoadOptions load;
  std::filesystem::path series_file;
  /// Those of `--set`, each as NAME=VALUE.
  std::vector<std::string> settings;
  /// For `many`.
  std::filesystem::path domain;
  std::filesystem::path results;

  /// Its execution, horizon and samples serve `simulate` and `step` too.
  PlanOptions plan{.execution = {.precision = Precision::Auto}};
  /// Null in the plain program, and in a job of one rank.
  Peers* peers = nullptr;
  std::optional<EpochSchedule> schedule;
  int runs = 1;
  /// 0 means one for each core.
  int workers = 0;
  int episodes = 0;
  /// All but its `plan`, which is the one above.
  ProfileOptions profile;
  Baseline baseline = Baseline::Noop;

  std::filesystem::path config_file;
  /// A saved policy: `--from`, or the `--policy` of `simulate`.
  std::filesystem::path from;
  /// A folder for `many`.
  std::filesystem::path save;
  std::filesystem::path logdir;
  std::filesystem::path report_file;
  std::filesystem::path trace_file;
  /// For `bundle`.
  std::filesystem::path output;
  BundleTarget target;

  Display display = Display::None;
  /// Whether the first episode is reported however large it is.
  bool whole_episode = false;
  bool keep_going = false;
  bool verbose = false;
  bool json = false;
};

inline bool writes_logs(const Options& options) {
  return !options.logdir.empty() || options.tf_plan_command;
}

} // namespace gradplan::cli
