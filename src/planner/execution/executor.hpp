#pragma once

#include "compiler/programs/task.hpp"
#include "engine/host_step.hpp"
#include "planner/execution/projector.hpp"
#include "planner/execution/repair.hpp"

namespace gradplan {

/// Turns one step of a plan into an action that is legal in f64.
class Executor {
public:
  Executor(const Task& task, std::uint64_t seed);

  /// `state` is encoded, and the action is flat and valid until the next call. Throws if it finds none.
  std::span<const double> act(std::span<const double> state, std::span<const double> parameters, int step);
  /// The same with no throw: whether it found one.
  bool try_act(std::span<const double> state, std::span<const double> parameters);

  /// The last action, encoded.
  [[nodiscard]] std::span<const double> action() const { return action_; }
  /// How far the state after it is from keeping the invariants, if no noise affects them.
  [[nodiscard]] double broken() const { return broken_; }
  /// The first of the task's invariants that it breaks so, or -1.
  [[nodiscard]] int broken_invariant() const { return broken_invariant_; }
  /// The first equality that an action has met only within its tolerance.
  [[nodiscard]] const std::optional<Span>& inexact_equality() const { return inexact_equality_; }

private:
  /// Whether some margin gives a legal action, which is then in `action_`.
  bool decode(std::span<const double> state);
  void keep_invariants(std::span<const double> state);
  [[noreturn]] void fail(std::span<const double> state, int step);

  const Task& task_;
  HostStep decoding_;
  HostStep legality_;
  /// Only where an action can break an invariant, and that is known before the noise is drawn.
  std::optional<HostStep> invariants_;
  /// Whether an invariant is among the bounds that decoding keeps.
  bool decodes_invariants_ = false;
  /// For invariants that only rounding breaks.
  std::optional<Projector> projector_;
  double broken_ = 0;
  int broken_invariant_ = -1;
  std::optional<Span> inexact_equality_;
  Repair repair_;
  /// Of `Task::slots`, which are too wide to be read at every step.
  std::vector<int> slots_;
  std::vector<double> parameters_;
  std::vector<double> action_;
  std::vector<double> nearby_;
  std::vector<double> flat_;
  /// Whether `flat_` is what `parameters_` decode to in every state.
  bool holds_in_any_state_ = false;
};

} // namespace gradplan
