#pragma once

#include "compiler/emit/kernel_source.hpp"
#include "kernel/network_arguments.hpp"
#include "runtime/device.hpp"

namespace gradplan {

// The kernels' own loops, run on the host in f64 around step programs that are interpreted.

std::unique_ptr<Kernel> interpret_training(const Sweeps& sweeps, const KernelSizes& sizes,
                                           const TrainingForm& form);
std::unique_ptr<Kernel> interpret_rollouts(const Sweeps& sweeps, const KernelSizes& sizes, bool gradients);
/// Trains stepwise, or evaluates.
std::unique_ptr<Kernel> interpret_network(const Sweeps& sweeps, const KernelSizes& sizes,
                                          const TrainingForm& form, const kernel::NetworkLayout& layout);

} // namespace gradplan
