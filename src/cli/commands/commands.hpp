#pragma once

#include "options.hpp"
#include "stopwatch.hpp"

namespace gradplan::cli {

/// What every command starts from.
struct Job {
  Options options;
  Model model;
  /// Started with the program.
  Stopwatch clock;
  double parse_seconds = 0;
};

void run_plan(const Job& job);
void run_act(const Job& job);
void run_simulate(const Job& job);
void run_profile(const Job& job);
void run_check(const Job& job);
void run_step(const Job& job);
void run_devices(const Options& options);

} // namespace gradplan::cli
