#pragma once

#include "compiler/programs/task.hpp"
#include "engine/host_step.hpp"
#include "planner/execution/repair.hpp"

namespace gradplan {

/// Turns one step of a plan into an action that is legal in f64.
class Executor {
public:
  Executor(const Task& task, std::uint64_t seed);

  /// `state` is encoded, and the action is flat and valid until the next call. Throws if it finds none.
  std::span<const double> act(std::span<const double> state, std::span<const double> parameters, int step);

private:
  /// Whether some margin gives a legal action, which is then in `action_`.
  bool decode(std::span<const double> state);
  [[noreturn]] void fail(std::span<const double> state, int step);

  const Task& task_;
  HostStep decoding_;
  HostStep legality_;
  /// Only where the next state's invariants are known before the noise is drawn.
  std::optional<HostStep> invariants_;
  Repair repair_;
  /// Of `Task::slots`, which are too wide to be read at every step.
  std::vector<int> slots_;
  std::vector<double> parameters_;
  std::vector<double> action_;
  std::vector<double> flat_;
  /// Whether `flat_` is what `parameters_` decode to in every state.
  bool holds_in_any_state_ = false;
};

} // namespace gradplan
