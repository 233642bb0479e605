#pragma once

// A team that is a block, or with GRADPLAN_GRID the whole grid. Lanes are the fastest index of its threads,
// so that a slot of a tile is read in one piece. Included by platform.hpp.

#include "kernel/scalar_maths.hpp"
#if GRADPLAN_THREAD_LANES > 1
#include "kernel/lanes_several_cuda.cuh"
#else
#include "kernel/lanes_scalar.hpp"
#endif

namespace gradplan::kernel {

constexpr bool kGpu = true;
constexpr int kThreadLanes = GRADPLAN_THREAD_LANES;
/// The threads of one worker.
constexpr int kStride = kLanes / kThreadLanes;
constexpr int kWarp = 32;
constexpr unsigned kWholeWarp = 0xFFFFFFFFU;
constexpr int kBlockThreads = GRADPLAN_BLOCK_THREADS;
constexpr int kTeamBlocks = kStride * kWorkers / kBlockThreads;

struct Team {
  int index;
  int count;
};

/// All of a kernel's static shared memory, which `fits_in_shared` counts on. Declared in `reduce_workers`, it
/// would exist once for each reduction.
__shared__ Real exchange[kBlockThreads / kWarp * kStride];

#if GRADPLAN_GRID
__device__ unsigned grid_barrier[2];
__device__ Real grid_exchange[kTeamBlocks * kStride];
#endif

GRADPLAN_INLINE int worker() {
  return ((GRADPLAN_GRID ? blockIdx.x * kBlockThreads : 0) + threadIdx.x) / kStride;
}

// clang-format off
/// Which of its worker's threads this is.
GRADPLAN_INLINE int own_lane() { return threadIdx.x % kStride; }
template <class T> GRADPLAN_INLINE T read_only(const T* from) { return __ldg(from); }
#if GRADPLAN_THREAD_LANES > 1
template <class T> GRADPLAN_INLINE T& lane_of(Several<T>& x, int i) { return x.at[i]; }
#else
template <class T> GRADPLAN_INLINE T& lane_of(T& x, int /*i*/) { return x; }
#endif
GRADPLAN_INLINE Scalar first_lane(Real x) { return lane_of(x, 0); }
// clang-format on

/// `value(i)` in this thread's lane number `i`.
template <class Lanes, class Function> GRADPLAN_INLINE Lanes from_own_lanes(Function value) {
  Lanes x;
#pragma unroll
  for (int i = 0; i < kThreadLanes; ++i) {
    lane_of(x, i) = value(i);
  }
  return x;
}

GRADPLAN_INLINE Bits lane_numbers() {
  return from_own_lanes<Bits>([](int i) { return own_lane() * kThreadLanes + i; });
}

template <class Function> GRADPLAN_INLINE Real from_lanes(Function value) {
  return from_own_lanes<Real>([&](int i) { return value(own_lane() * kThreadLanes + i); });
}

/// `visit(lane, its value)` for this thread's lanes.
template <class Function> GRADPLAN_INLINE void for_lanes(Real x, Function visit) {
#pragma unroll
  for (int i = 0; i < kThreadLanes; ++i) {
    visit(own_lane() * kThreadLanes + i, lane_of(x, i));
  }
}

GRADPLAN_INLINE bool any_own_lane(Mask mask) {
  bool any = false;
#pragma unroll
  for (int i = 0; i < kThreadLanes; ++i) {
    any |= lane_of(mask, i);
  }
  return any;
}

GRADPLAN_INLINE unsigned long long nanoseconds() {
  unsigned long long time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time) : : "memory");
  return time;
}

GRADPLAN_INLINE void prefetch_line(const Scalar* at) {
  asm volatile("prefetch.L1 [%0];" : : "l"(at));
}

/// Prefetches from global memory, with all the block's threads.
GRADPLAN_INLINE void prefetch_values(const Scalar* first, int values) {
  constexpr int kLine = 128 / sizeof(Scalar);
  for (int turn = 0; turn < values && values <= kMostPrefetched; turn += kBlockThreads * kLine) {
    if (const int at = turn + threadIdx.x * kLine; at < values) {
      prefetch_line(first + at);
    }
  }
}

/// The same for a tile's slots. `first` is this thread's lane of the first.
template <class T> GRADPLAN_INLINE void prefetch(const T* first, int slots) {
  prefetch_values(reinterpret_cast<const Scalar*>(first - own_lane()), slots * kLanes);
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
  return __any_sync(kWholeWarp, any_own_lane(mask)) != 0;
}

/// In global memory, and with no branch. An addition does not wait for a load.
GRADPLAN_INLINE void store_or_add(Scalar* to, Scalar value, bool stores, bool adds) {
#if GRADPLAN_F64
#define GRADPLAN_TYPE "f64"
#define GRADPLAN_OPERAND "d"
#else
#define GRADPLAN_TYPE "f32"
#define GRADPLAN_OPERAND "f"
#endif
  asm volatile("{ .reg .pred p, q; setp.ne.s32 p, %2, 0; setp.ne.s32 q, %3, 0;"
               "@p st.global." GRADPLAN_TYPE " [%0], %1; @q red.global.add." GRADPLAN_TYPE " [%0], %1; }"
               :
               : "l"(to), GRADPLAN_OPERAND(value), "r"(int{stores}), "r"(int{adds}));
}

/// Over this worker's lanes. It is quicker if the `WholeWarp` takes part.
template <bool WholeWarp> GRADPLAN_INLINE Scalar sum_own_lanes(Real x) {
  const unsigned own = (kWholeWarp >> (kWarp - kStride)) << (threadIdx.x % kWarp / kStride * kStride);
  Scalar sum = lane_of(x, 0);
#pragma unroll
  for (int i = 1; i < kThreadLanes; ++i) {
    sum += lane_of(x, i);
  }
#pragma unroll
  for (int distance = 1; distance < kStride; distance *= 2) {
    sum += __shfl_xor_sync(WholeWarp ? kWholeWarp : own, sum, distance);
  }
  return sum;
}

/// Combines a value of each worker, in a fixed order, and gives all of them the result. Workers from
/// `Rows` on hold the neutral value.
template <int Rows, class Combine> GRADPLAN_INLINE Real reduce_workers(Real x, Combine combine) {
#pragma unroll
  for (int distance = kStride; distance < kWarp; distance *= 2) {
    x = combine(
        x, from_own_lanes<Real>([&](int i) { return __shfl_xor_sync(kWholeWarp, lane_of(x, i), distance); }));
  }
  if constexpr (kBlockThreads > kWarp) {
    constexpr int kUsed =
        Rows < kBlockThreads / kStride ? (Rows * kStride + kWarp - 1) / kWarp : kBlockThreads / kWarp;
    if (threadIdx.x % kWarp < kStride) {
      exchange[threadIdx.x / kWarp * kStride + own_lane()] = x;
    }
    __syncthreads();
    x = exchange[own_lane()];
#pragma unroll
    for (int warp = 1; warp < kUsed; ++warp) {
      x = combine(x, exchange[warp * kStride + own_lane()]);
    }
    __syncthreads();
  }
#if GRADPLAN_GRID
  if (threadIdx.x < kStride) {
    grid_exchange[blockIdx.x * kStride + own_lane()] = x;
  }
  sync_team();
  x = grid_exchange[own_lane()];
  for (int block = 1; block < kTeamBlocks; ++block) {
    x = combine(x, grid_exchange[block * kStride + own_lane()]);
  }
  sync_team();
#endif
  return x;
}

} // namespace gradplan::kernel
