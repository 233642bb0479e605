#pragma once

#include "compiler/emit/mapping.hpp"
#include "compiler/ir/program.hpp"
#include "runtime/device.hpp"

#include <cmath>

namespace gradplan {

constexpr int kWarp = 32;

inline double ceil_ratio(double a, double b) {
  return std::ceil(a / b);
}

/// A GPU's cycles for one step of all the rollouts, forwards and backwards.
double estimated_cycles(const Program& step, const Mapping& mapping, int rollouts, const DeviceInfo& info);

} // namespace gradplan
