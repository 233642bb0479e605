#pragma once

#include "compiler/model/checked_model.hpp"

#include <cstdint>
#include <memory>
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
  Interpreter(Interpreter&& other) noexcept;
  Interpreter& operator=(Interpreter&& other) noexcept;
  ~Interpreter();

  /// Equal `noise` gives equal draws. A parameter out of range or a NaN is an input error that names
  /// the fluent, its line and `step`. The result is valid until the next call.
  const Transition& step(std::span<const double> state, std::span<const double> action, std::uint64_t noise,
                         int step);
  /// What `step` would give with other noise, for less work. Only directly after `step` or `redraw`.
  const Transition& redraw(std::uint64_t noise);
  /// The intermediate fluents of the latest step. Only directly after `step` or `redraw`.
  [[nodiscard]] std::span<const double> intermediate() const;
  /// Whether the latest step drew any noise. If not, no other noise would change its result.
  [[nodiscard]] bool drew() const;
  /// The place of the first precondition, or of max-nondef-actions, that the action breaks.
  std::optional<Span> broken_precondition(std::span<const double> state, std::span<const double> action);
  std::optional<Span> broken_invariant(std::span<const double> state);

private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

} // namespace gradplan
