#pragma once

// A team that is a block, or with GRADPLAN_GRID the whole grid. Lanes are the fastest index of its threads,
// so that a slot of a tile is read in one piece. Included by platform.hpp.

#include "kernel/lanes_scalar.hpp"

namespace gradplan::kernel {

constexpr bool kGpu = true;
constexpr int kStride = kLanes;
constexpr int kWarp = 32;
constexpr unsigned kWholeWarp = 0xFFFFFFFFU;
constexpr int kBlockThreads = GRADPLAN_BLOCK_THREADS;
constexpr int kTeamBlocks = kLanes * kWorkers / kBlockThreads;

struct Team {
  int index;
  int count;
};

/// All of a kernel's static shared memory, which `fits_in_shared` counts on. Declared in `reduce_workers`, it
/// would exist once for each reduction.
__shared__ Scalar exchange[kBlockThreads / kWarp * kLanes];

#if GRADPLAN_GRID
__device__ unsigned grid_barrier[2];
__device__ Scalar grid_exchange[kTeamBlocks * kLanes];
#endif

GRADPLAN_INLINE int worker() {
  return ((GRADPLAN_GRID ? blockIdx.x * kBlockThreads : 0) + threadIdx.x) / kLanes;
}

// clang-format off
GRADPLAN_INLINE int own_lane() { return threadIdx.x % kLanes; }
GRADPLAN_INLINE Scalar first_lane(Real x) { return x; }
GRADPLAN_INLINE bool any_own_lane(Mask mask) { return mask; }
GRADPLAN_INLINE Bits lane_numbers() { return own_lane(); }
template <class Function> GRADPLAN_INLINE Real from_lanes(Function value) { return value(own_lane()); }
template <class T> GRADPLAN_INLINE T read_only(const T* from) { return __ldg(from); }
// clang-format on

GRADPLAN_INLINE unsigned long long nanoseconds() {
  unsigned long long time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time) : : "memory");
  return time;
}

/// Prefetches a tile's slots from global memory. `first` is this thread's lane of the first.
GRADPLAN_INLINE void prefetch(const Scalar* first, int slots) {
  constexpr int kLine = 128 / sizeof(Scalar);
  constexpr int kMostValues = 16384;
  const int values = slots * kLanes;
  for (int at = threadIdx.x * kLine; at < values && values <= kMostValues; at += kBlockThreads * kLine) {
    asm volatile("prefetch.L1 [%0];" : : "l"(first - own_lane() + at));
  }
}

/// Needs a cooperative launch. Block 0 adds what makes the top bit of the count flip.
GRADPLAN_INLINE void sync_grid(unsigned* barrier, unsigned block, unsigned blocks) {
  constexpr unsigned kTopBit = 0x80000000U;
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    const unsigned before = atomicAdd(barrier, block == 0 ? kTopBit - (blocks - 1) : 1);
    while (((before ^ *static_cast<volatile unsigned*>(barrier)) & kTopBit) == 0) {
    }
    __threadfence();
  }
  __syncthreads();
}

GRADPLAN_INLINE void sync_team() {
#if GRADPLAN_GRID
  sync_grid(grid_barrier, blockIdx.x, gridDim.x);
#else
  if constexpr (kBlockThreads > kWarp) {
    __syncthreads();
  } else if constexpr (kWorkers > 1) {
    __syncwarp();
  }
#endif
}

GRADPLAN_INLINE void sync_teams(unsigned* barrier, Team team) {
  sync_grid(barrier, GRADPLAN_GRID ? blockIdx.x : team.index, team.count * kTeamBlocks);
}

/// Every worker holds the same mask, so each warp decides alike.
GRADPLAN_INLINE bool any_in_team(Mask mask) {
  return __any_sync(kWholeWarp, mask) != 0;
}

GRADPLAN_INLINE Scalar sum_own_lanes(Real x) {
  const unsigned lanes = (kWholeWarp >> (kWarp - kLanes)) << (threadIdx.x % kWarp / kLanes * kLanes);
#pragma unroll
  for (int distance = 1; distance < kLanes; distance *= 2) {
    x += __shfl_xor_sync(lanes, x, distance);
  }
  return x;
}

/// Combines a value of each worker, in a fixed order, and gives all of them the result. Workers from
/// `Rows` on hold the neutral value.
template <int Rows, class Combine> GRADPLAN_INLINE Real reduce_workers(Real x, Combine combine) {
#pragma unroll
  for (int distance = kLanes; distance < kWarp; distance *= 2) {
    x = combine(x, __shfl_xor_sync(kWholeWarp, x, distance));
  }
  if constexpr (kBlockThreads > kWarp) {
    constexpr int kUsed =
        Rows < kBlockThreads / kLanes ? (Rows * kLanes + kWarp - 1) / kWarp : kBlockThreads / kWarp;
    if (threadIdx.x % kWarp < kLanes) {
      exchange[threadIdx.x / kWarp * kLanes + own_lane()] = x;
    }
    __syncthreads();
    x = exchange[own_lane()];
#pragma unroll
    for (int warp = 1; warp < kUsed; ++warp) {
      x = combine(x, exchange[warp * kLanes + own_lane()]);
    }
    __syncthreads();
  }
#if GRADPLAN_GRID
  if (threadIdx.x < kLanes) {
    grid_exchange[blockIdx.x * kLanes + own_lane()] = x;
  }
  sync_team();
  x = grid_exchange[own_lane()];
  for (int block = 1; block < kTeamBlocks; ++block) {
    x = combine(x, grid_exchange[block * kLanes + own_lane()]);
  }
  sync_team();
#endif
  return x;
}

} // namespace gradplan::kernel
