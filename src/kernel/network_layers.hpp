#pragma once

// A network's layers over a tile's rows, and what else moves between rows and lanes.

#include "kernel/frame.hpp"
#include "kernel/network_activations.hpp"

namespace gradplan::kernel {

/// Neighbouring columns that one `Real` holds.
constexpr int kPack = kGpu ? 1 : kLanes;

GRADPLAN_INLINE Real& pack(const Scalar* at) {
  return *reinterpret_cast<Real*>(const_cast<Scalar*>(at));
}

} // namespace gradplan::kernel

#ifdef __CUDACC_RTC__
#include "kernel/network_layers_cuda.cuh"
#else
#include "kernel/network_layers_host.hpp"
#endif
