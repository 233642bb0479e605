#pragma once

#include <gradplan/execution.hpp>

namespace gradplan::mpi {

/// How the ranks on one machine share it. Every rank makes one at the same time.
class Machine {
public:
  Machine();

  /// Those that are asked for, or else an even share of the cores that this rank may use.
  [[nodiscard]] int threads(const Execution& execution) const;
  /// The ranks take the GPUs in turn: those that are named, or else all.
  [[nodiscard]] int gpu(const Execution& execution) const;

private:
  int rank_ = 0;
  int ranks_ = 1;
  int cores_ = 1;
};

} // namespace gradplan::mpi
