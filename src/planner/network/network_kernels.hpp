#pragma once

#include "planner/network/blueprint.hpp"
#include "runtime/network/network_rollouts.hpp"
#include "runtime/network/network_trainer.hpp"

namespace gradplan {

/// All that trains and judges a blueprint's networks on one device.
struct NetworkKernels {
  /// Allocates the networks, but compiles nothing. The bank has a row more than the job, for a champion.
  NetworkKernels(const Blueprint& blueprint, const Backend& on);

  /// Compiles the two kernels side by side.
  void load();
  /// Fills the bank with random networks that train at a fixed rate, for timing.
  void fill_for_timing(const Blueprint& blueprint);

  Backend backend;
  NetworkBank bank;
  NetworkTrainer trainer;
  NetworkRollouts rollouts;
};

} // namespace gradplan
