#pragma once

#include "core/clock.hpp"
#include "exit_status.hpp"
#include "options.hpp"

namespace gradplan::cli {

/// What every command starts from.
struct Job {
  /// With the policy that `--from` names as the start of planning.
  Options options;
  Model model;
  /// When the program started, on `kWallClock`.
  double start = 0;
  double parse_seconds = 0;

  [[nodiscard]] double seconds() const { return kWallClock.now() - start; }
};

void run_plan(const Job& job);
void run_act(const Job& job);
void run_simulate(const Job& job);
void run_profile(const Job& job);
void run_check(const Job& job);
void run_step(const Job& job);
void run_bundle(const Job& job);
void run_devices(const Options& options);
/// The status is that of the first file that failed.
ExitStatus run_many(const Options& options, double start);

} // namespace gradplan::cli
