#pragma once

// Kernels are written once for a team: `kWorkers` workers that share the rows of each stage, over a tile
// of `kLanes` rollouts. On the CPU a team is a thread and the lanes are a vector. On the GPU it is a block,
// or the whole grid, with a thread for each worker and lane, or for a few of its lanes. Unconfigured, it is
// the host's one f64 lane.

#include "kernel/arguments.hpp"
#include "kernel/special.hpp"

#ifndef GRADPLAN_GENERATED
#define GRADPLAN_LANES 1
#define GRADPLAN_WORKERS 1
#define GRADPLAN_F64 1
#define GRADPLAN_SHARED_PLAN 0
#define GRADPLAN_STAGED 0
#define GRADPLAN_SUMS_SAMPLES 1
#define GRADPLAN_STEP_UNROLL 1
#define GRADPLAN_STEP_BLOCK 0
#endif
#ifndef GRADPLAN_NOISE_BLOCKS
#define GRADPLAN_NOISE_BLOCKS 1
#endif

#define GRADPLAN_PRAGMA(text) _Pragma(#text)
#ifdef __CUDACC_RTC__
#define GRADPLAN_INLINE __forceinline__
#define GRADPLAN_INLINE_LAMBDA __attribute__((always_inline))
#define GRADPLAN_UNROLL(count) GRADPLAN_PRAGMA(unroll count)
#define GRADPLAN_OVERLAP(count) GRADPLAN_UNROLL(count)
#if __CUDA_ARCH__ >= 700
#define GRADPLAN_GRID_CONSTANT __grid_constant__
#else
#define GRADPLAN_GRID_CONSTANT
#endif
#else
#define GRADPLAN_UNROLL(count) GRADPLAN_PRAGMA(GCC unroll count)
// A CPU overlaps the loads of consecutive iterations by itself; a GPU needs them unrolled.
#define GRADPLAN_OVERLAP(count)
#define GRADPLAN_INLINE inline __attribute__((always_inline))
#define GRADPLAN_INLINE_LAMBDA __attribute__((always_inline))
#endif

// A loop over this worker's share of the rows. All workers take as many turns, so that a GPU's compiler knows
// how many that is.
// NOLINTBEGIN(bugprone-macro-parentheses): `row` is declared.
#define GRADPLAN_OWN_ROWS(row, count)                                                                        \
  for (int row##_turn = 0; row##_turn < (count); row##_turn += kWorkers)                                     \
    if (const int row = row##_turn + worker();                                                               \
        kWorkers == 1 || row##_turn + kWorkers <= (count) || row < (count))
// NOLINTEND(bugprone-macro-parentheses)

namespace gradplan::kernel {

#if GRADPLAN_F64
using Scalar = double;
#else
using Scalar = float;
#endif

/// An offset into slots or tables. A CPU would have to widen an `int` at every use.
#ifdef __CUDACC_RTC__
using Index = int;
#else
using Index = long;
#endif

constexpr int kLanes = GRADPLAN_LANES;
constexpr int kWorkers = GRADPLAN_WORKERS;
/// Whether the lanes of a tile are samples of one plan.
constexpr bool kSharedPlan = GRADPLAN_SHARED_PLAN != 0;
/// How far ahead of their use a GPU prefetches the tape and the plans, and the most values of a step.
constexpr int kPrefetchSteps = 2;
constexpr int kMostPrefetched = 16384;

} // namespace gradplan::kernel

#ifdef __CUDACC_RTC__
#include "kernel/team_cuda.cuh"
#elif GRADPLAN_LANES > 1
#include "kernel/lanes_vector.hpp"
#include "kernel/team_host.hpp"
#else
#include "kernel/lanes_scalar.hpp"
#include "kernel/team_host.hpp"
#endif
