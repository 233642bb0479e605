#pragma once

#include "compiler/programs/task.hpp"
#include "core/clock.hpp"
#include "engine/shards/ranks.hpp"
#include "placement/job.hpp"
#include "planner/search/constants.hpp"

namespace gradplan {

/// What a planner takes from outside. The flag and the clock must outlive it.
struct PlannerContext {
  const std::atomic<bool>& cancelled;
  OpenBackend open = open_backend;
  const Clock& clock = kWallClock;
};

/// The options with every choice made but the device.
struct Setup {
  Setup(const Task& task, PlanOptions given);

  [[nodiscard]] bool is_online() const { return options.mode != Mode::Offline; }
  [[nodiscard]] bool is_hindsight() const { return options.mode == Mode::Hindsight; }
  [[nodiscard]] bool is_network() const { return options.policy == PolicyKind::Network; }
  [[nodiscard]] const Pacing& pacing() const { return is_network() ? kNetworkPacing : kPlanPacing; }
  void warn(const std::string& message) const { gradplan::warn(options.execution, message); }

  PlanOptions options;
  int horizon = 1;
  /// The most steps that a plan has.
  int look_ahead = 1;
  /// Plans or networks.
  int members = 1;
  int samples = 1;
  /// Of the task: whether noise matters, whether all actions are bools or enums, and a step's parameters.
  bool stochastic = false;
  bool discrete = false;
  int actions = 0;
  /// Whether members can earn an exploration bonus.
  bool explores = false;
  kernel::Rule rule = {};

private:
  void choose_batch();
};

/// A saved policy to start from decides the kind.
bool trains_network(const PlanOptions& options);

/// Throws unless the budget makes sense.
void check_budget(const Budget& budget);

} // namespace gradplan
