#pragma once

#include "runtime/reference/evaluator.hpp"

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace gradplan {

struct Transition {
  std::vector<double> next;
  std::vector<double> observation;
  double reward = 0;
  bool terminal = false;
};

/// Runs the checked model directly in f64, sharing no lowering with the compiled back ends: the
/// oracle in tests, and the simulator where there is no compiler.
class Interpreter {
public:
  explicit Interpreter(const CheckedModel& model);
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;

  /// Equal `noise` gives equal draws. A parameter out of range, or a NaN that reaches the state, an
  /// observation or the reward, is an input error that names the fluent, its line and `step`. The result is
  /// valid until the next call.
  const Transition& step(std::span<const double> state, std::span<const double> action, std::uint64_t noise,
                         int step);
  /// What `step` would give with other noise, for less work. Only directly after `step` or `redraw`.
  const Transition& redraw(std::uint64_t noise);
  /// The intermediate fluents of the latest step. Only directly after `step` or `redraw`.
  [[nodiscard]] std::span<const double> intermediate() const { return values_.intermediate; }
  /// Whether the latest step drew any noise. If not, no other noise would change its result.
  [[nodiscard]] bool drew() const { return evaluator_.drew(); }
  /// The place of the first precondition, or of max-nondef-actions, that the action breaks.
  std::optional<Span> broken_precondition(std::span<const double> state, std::span<const double> action,
                                          int step = 0);
  std::optional<Span> broken_invariant(std::span<const double> state, int step = 0);
  /// The place of the first termination condition that the initial step's state meets. It sets `drew` as a
  /// step does.
  std::optional<Span> met_termination(std::span<const double> state, std::uint64_t noise);

private:
  void load(std::span<const double> given, Role role, std::vector<double>& values) const;
  std::span<double> storage(const Fluent& fluent);
  void run(const Cpf& cpf);
  void blame_intermediate(ExprId nan);
  double evaluate_closed(ExprId root, const char* subject);
  std::optional<Span> first_with(bool truth, std::span<const ExprId> conditions,
                                 const std::vector<const Cpf*>& inputs);
  const Transition& finish_step();
  bool next_state_terminates();
  [[noreturn]] void raise(const Span& span, const std::string& subject, const std::string& problem) const;

  const CheckedModel& model_;
  reference::Values values_;
  reference::Evaluator evaluator_;
  std::vector<const Cpf*> random_;
  std::vector<const Cpf*> for_preconditions_;
  std::vector<const Cpf*> for_invariants_;
  std::vector<const Cpf*> for_terminations_;
  Transition transition_;
  std::optional<int> step_;
};

} // namespace gradplan
