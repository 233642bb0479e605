#pragma once

#include "compiler/programs/task.hpp"
#include "runtime/trainer.hpp"

#include <gradplan/planner.hpp>

namespace gradplan {

/// The options with every choice made but the device.
struct Setup {
  Setup(const Task& task, PlanOptions given);

  /// The job of training the task's slots and `multipliers` more.
  [[nodiscard]] TrainingJob job(const Task& task, int multipliers) const;
  [[nodiscard]] bool is_online() const { return options.mode != Mode::Offline; }
  [[nodiscard]] bool is_network() const { return options.policy == PolicyKind::Network; }
  void warn(const std::string& message) const;

  PlanOptions options;
  int horizon = 1;
  /// The most steps that a plan has.
  int look_ahead = 1;
  int plans = 1;
  int samples = 1;
  TrainingOptions training;
  kernel::Rule rule = kernel::Rule::RmsProp;

private:
  void choose_network_batch(const Task& task);
};

/// A saved policy to start from decides the kind.
bool trains_network(const PlanOptions& options);

/// Throws unless the budget makes sense.
void check_budget(const Budget& budget);

} // namespace gradplan
