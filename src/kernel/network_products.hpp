#pragma once

// Products of a tile's rows with a layer's weights, and what else moves between rows and lanes.

#include "kernel/frame.hpp"
#include "kernel/network_arguments.hpp"

namespace gradplan::kernel {

/// Neighbouring columns that one `Real` holds.
constexpr int kPack = kGpu ? 1 : kLanes;

GRADPLAN_INLINE Real& pack(const Scalar* at) {
  return *reinterpret_cast<Real*>(const_cast<Scalar*>(at));
}

/// `out = left * right`. The rows of `left` and `out` lie `stride` apart, and those of `right` side by side.
struct Product {
  const Scalar* left;
  const Scalar* right;
  Scalar* out;
  int stride;
  int rows;
  int depth;
  int columns;
};

} // namespace gradplan::kernel

#ifdef __CUDACC_RTC__
#include "kernel/network_products_cuda.cuh"
#else
#include "kernel/network_products_host.hpp"
#endif
