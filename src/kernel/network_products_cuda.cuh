#pragma once

// Included by network_products.hpp; see network_products_host.hpp for what each function does.

namespace gradplan::kernel {

struct __align__(16) Quad {
  Scalar at[4];
};

GRADPLAN_INLINE Quad& quad(const Scalar* first) {
  return *reinterpret_cast<Quad*>(const_cast<Scalar*>(first));
}

/// A warp takes 32 columns, and a thread four of them for up to four rows. The warp's quarters take
/// different rows, or in a tile with fewer than four, different parts of the depth.
template <class Finish> GRADPLAN_INLINE void multiply_rows(const Product& product, Finish finish) {
  constexpr int kWarps = kBlockThreads / kWarp;
  constexpr int kParallelRows = kLanes < 4 ? kLanes : 4;
  constexpr int kParts = 4 / kParallelRows;
  constexpr int kTurns = kLanes / kParallelRows;
  const int panels = product.columns / kWarp;
  const int each = kTurns >= 4 && panels * kTurns >= 4 * kWarps   ? 4
                   : kTurns >= 2 && panels * kTurns >= 2 * kWarps ? 2
                                                                  : 1;
  const int quarter = threadIdx.x % kWarp / 8;
  for (int task = threadIdx.x / kWarp; task < panels * (kTurns / each); task += kWarps) {
    const int column = task % panels * kWarp + threadIdx.x % 8 * 4;
    const int row = task / panels * each * kParallelRows + quarter % kParallelRows;
    const Scalar* left = product.left + row * product.stride;
    const Scalar* right = product.right + column;
    Quad sums[4] = {};
#pragma unroll 3
    for (int k = quarter / kParallelRows * 4; k < product.depth; k += 4 * kParts) {
      Quad weights[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        weights[i] = quad(right + (k + i) * product.columns);
      }
#pragma unroll
      for (int m = 0; m < 4; ++m) {
        if (m < each) {
          const Quad x = quad(left + m * kParallelRows * product.stride + k);
#pragma unroll
          for (int i = 0; i < 16; ++i) {
            sums[m].at[i % 4] += x.at[i / 4] * weights[i / 4].at[i % 4];
          }
        }
      }
    }
#pragma unroll
    for (int distance = 8 * kParallelRows; distance < kWarp; distance *= 2) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        sums[0].at[i] += __shfl_xor_sync(kWholeWarp, sums[0].at[i], distance);
      }
    }
#pragma unroll
    for (int m = 0; m < 4; ++m) {
      if (m < each && quarter < kParallelRows) {
        const int at = (row + m * kParallelRows) * product.stride + column;
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          sums[m].at[i] = finish(sums[m].at[i], at + i);
        }
        quad(product.out + at) = sums[m];
      }
    }
  }
  sync_team();
}

GRADPLAN_INLINE Real get_column(const Scalar* first, int stride, int /*rows*/) {
  return first[own_lane() * stride];
}

GRADPLAN_INLINE void put_column(Scalar* first, int stride, int /*rows*/, Real value) {
  first[own_lane() * stride] = value;
}

template <class Work> GRADPLAN_INLINE void for_own_packs(Team team, long long count, Work work) {
  for (long long at = 1LL * team.index * kBlockThreads + threadIdx.x; at < count;
       at += team.count * kBlockThreads) {
    work(at);
  }
}

template <class Work> GRADPLAN_INLINE void for_each_in_team(int count, Work work) {
#pragma unroll 4
  for (int at = threadIdx.x; at < count; at += kBlockThreads) {
    work(at);
  }
}

GRADPLAN_INLINE void copy_scalars(const Scalar* from, Scalar* to, int count) {
  for_each_in_team(count / 4, [&](int at) { quad(to + 4 * at) = quad(from + 4 * at); });
}

} // namespace gradplan::kernel
