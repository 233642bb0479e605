#pragma once

#include "compiler/emit/mapping.hpp"
#include "compiler/ir/program.hpp"
#include "runtime/device.hpp"

#include <cmath>
#include <map>
#include <tuple>

namespace gradplan {

inline double ceil_ratio(double a, double b) {
  return std::ceil(a / b);
}

/// What each warp does in one step.
struct WarpCost {
  /// Instructions for each of a thread's lanes, and those that its lanes share.
  double arithmetic = 0;
  double moves = 0;
  /// Constants and indices that a thread would keep in registers.
  double kept = 0;
  /// Arithmetic outside loops, whose values crowd the registers.
  double unlooped = 0;
  double barriers = 0;
  double shuffles = 0;
  /// Iterations of loops whose loads wait for each other: over terms, and over rows that are not in
  /// registers.
  double terms = 0;
  double rows = 0;
  /// Iterations of loops over a step's plan and state, which come from the tape.
  double fetches = 0;
  /// Iterations of the loop that draws noise.
  double noise = 0;
  /// About how many slots a tile keeps in shared memory.
  double slots = 0;
  int parameters = 0;
  bool noisy = false;
};

/// What a step costs on a GPU under any mapping.
class GpuCostModel {
public:
  explicit GpuCostModel(Program step) : step_(std::move(step)) {}

  [[nodiscard]] const Program& step() const { return step_; }
  /// For one step of all the rollouts, forwards and backwards.
  double cycles(const Mapping& mapping, int rollouts, const DeviceInfo& info);

private:
  Program step_;
  /// Many mappings and batches have the same warps, which take long to cost for a large step.
  std::map<std::tuple<int, int, int, bool, bool>, WarpCost> warp_costs_;
};

} // namespace gradplan
