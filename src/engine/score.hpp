#pragma once

#include "compiler/ir/program.hpp"

namespace gradplan {

/// How a plan or a network does in the exact model.
struct Score {
  /// The mean amounts by which preconditions and invariants are missed.
  double illegal = kInfinity;
  double broken = kInfinity;
  /// The objective, and what a risk objective measures returns against.
  double value = -kInfinity;
  double level = 0;
  /// The standard deviation of the return.
  double spread = 0;

  [[nodiscard]] bool is_feasible() const { return illegal == 0 && broken == 0; }
  [[nodiscard]] bool is_number() const { return value > -kInfinity; }
  /// Constraints come first.
  [[nodiscard]] bool beats(const Score& other) const {
    if (illegal != other.illegal) {
      return illegal < other.illegal;
    }
    return broken != other.broken ? broken < other.broken : value > other.value;
  }
};

} // namespace gradplan
