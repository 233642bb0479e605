#pragma once

#include "compiler/programs/task.hpp"
#include "engine/host_step.hpp"

namespace gradplan {

/// Moves the real numbers of an action the least that meets several constraints at once, by Gauss-Newton
/// steps, and then looks among the neighbouring doubles for some that meet the equalities exactly.
class Projector {
public:
  Projector(const Task& task, bool with_invariants);

  /// Both are encoded. Whether all comparisons of reals then hold, equalities at least within their
  /// tolerance. If not, the action is as it was. It allocates.
  bool project(std::span<const double> state, std::span<double> action);

private:
  class Attempt;
  struct Variable {
    int slot = 0;
    double lower = 0;
    double upper = 0;
  };

  std::vector<char> is_equality_;
  HostStep margins_;
  std::vector<Variable> variables_;
};

} // namespace gradplan
