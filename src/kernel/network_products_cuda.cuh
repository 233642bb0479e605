#pragma once

// One layer's product over a block's rows, in two ways. Every size is known when compiling.

namespace gradplan::kernel {

constexpr NetworkLayout kLayout = GRADPLAN_NETWORK;

struct __align__(16) Quad {
  Scalar at[4];
};

GRADPLAN_INLINE Quad& quad(const Scalar* first) {
  return *reinterpret_cast<Quad*>(const_cast<Scalar*>(first));
}

/// What a layer multiplies on the way forwards, or on the way `Back` with its weights transposed.
template <int Index, bool Back> struct LayerPass {
  static constexpr int kOne = kLayout.layers[Index].one;
  static constexpr int kStoredAt = kLayout.layers[Index].weights;
  static constexpr int kStoredColumns = kLayout.layers[Index].columns;
  static constexpr int kFrom = Back ? kLayout.layers[Index].output : kLayout.layers[Index].input;
  static constexpr int kTo = Back ? kLayout.layers[Index].input : kLayout.layers[Index].output;
  static constexpr int kDepth = Back ? kLayout.layers[Index].back_depth : kLayout.layers[Index].depth;
  static constexpr int kColumns = Back ? kLayout.layers[Index].back_columns : kStoredColumns;
  static constexpr int kWeights = Back ? kLayout.layers[Index].back_weights : kStoredAt;
  static constexpr int kRow = kLayout.row;
  static constexpr bool kBack = Back;

  /// Four neighbouring columns.
  static GRADPLAN_INLINE Quad weights_at(const Scalar* weights, int k, int column) {
    if constexpr (!Back) {
      return quad(weights + kStoredAt + k * kColumns + column);
    }
    Quad result;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      result.at[i] = column + i < kOne ? weights[kStoredAt + (column + i) * kStoredColumns + k] : 0;
    }
    return result;
  }

  /// `signal` is what the forward pass had in the same place.
  static GRADPLAN_INLINE Scalar finish(Scalar sum, Scalar signal) {
    constexpr Nonlinearity kActivation = kLayout.activation;
    constexpr bool kHidden = Index + 1 < kLayout.layer_count;
    return Back ? sum * input_slope(kActivation, Index, signal) : kHidden ? activate(kActivation, sum) : sum;
  }
};

/// With the weights in memory. A warp takes 32 columns, and a thread four of them for up to four rows. The
/// warp's quarters take different rows, or in a tile with fewer than four, different parts of the depth.
template <class Pass>
GRADPLAN_INLINE void multiply_tiled(const Scalar* weights, const Scalar* signals, Scalar* rows) {
  constexpr int kWarps = kBlockThreads / kWarp;
  constexpr int kParallelRows = kLanes < 4 ? kLanes : 4;
  constexpr int kParts = 4 / kParallelRows;
  constexpr int kTurns = kLanes / kParallelRows;
  constexpr int kPanels = Pass::kColumns / kWarp;
  // More rows share each load of weights, but every scheduler needs a warp.
  constexpr int kSchedulers = 4;
  constexpr int kEach = kTurns >= 4 && kPanels * kTurns >= 4 * kSchedulers   ? 4
                        : kTurns >= 2 && kPanels * kTurns >= 2 * kSchedulers ? 2
                                                                             : 1;
  // Shared memory serves half a warp's quads at once if neighbouring threads read the same ones.
  const unsigned thread = threadIdx.x % kWarp;
  const int quarter = kParts > 1 ? thread / 8 : thread % 2 + thread / 16 * 2;
  const int in_panel = (kParts > 1 ? thread : thread / 2) % 8 * 4;
#pragma unroll 1
  for (unsigned task = threadIdx.x / kWarp; task < kPanels * (kTurns / kEach); task += kWarps) {
    const int column = task % kPanels * kWarp + in_panel;
    const int row = (task / kPanels * kEach * kParallelRows + quarter % kParallelRows) * Pass::kRow;
    constexpr int kNextRow = kParallelRows * Pass::kRow;
    Quad seen[kEach] = {};
#pragma unroll
    for (int m = 0; Pass::kBack && m < kEach; ++m) {
      seen[m] = quad(signals + row + m * kNextRow + Pass::kTo + column);
    }
    Quad sums[kEach] = {};
#pragma unroll 4
    for (int k = quarter / kParallelRows * 4 * (kParts > 1); k < Pass::kDepth; k += 4 * kParts) {
      Quad right[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        right[i] = quad(weights + Pass::kWeights + column + (k + i) * Pass::kColumns);
      }
#pragma unroll
      for (int m = 0; m < kEach; ++m) {
        const Quad left = quad(rows + row + m * kNextRow + Pass::kFrom + k);
#pragma unroll
        for (int i = 0; i < 16; ++i) {
          sums[m].at[i % 4] += left.at[i / 4] * right[i / 4].at[i % 4];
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
    for (int m = 0; m < kEach; ++m) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        sums[m].at[i] = Pass::finish(sums[m].at[i], seen[m].at[i]);
      }
      if (quarter < kParallelRows) {
        quad(rows + row + m * kNextRow + Pass::kTo + column) = sums[m];
      }
    }
  }
}

constexpr int power_of_two_within(int most) {
  return most < 2 ? 1 : 2 * power_of_two_within(most / 2);
}

/// With the weights in registers, since a tile of a few rows would spend its time on loading them. A thread
/// has four columns of every `kParts`-th row of weights, and its neighbours have the other rows.
template <class Pass> class HeldProduct {
public:
  static constexpr int kQuads = Pass::kColumns / 4;
  static constexpr int kParts =
      power_of_two_within(kBlockThreads / kQuads < kWarp ? kBlockThreads / kQuads : kWarp);
  static constexpr int kHeld = (Pass::kDepth + kParts - 1) / kParts;
  static constexpr bool kCoversColumns = kQuads <= kBlockThreads;

  GRADPLAN_INLINE void load(const Scalar* weights) {
#pragma unroll
    for (int i = 0; i < kHeld; ++i) {
      const int k = part() + i * kParts;
      held_[i] = k < Pass::kDepth ? Pass::weights_at(weights, k, column()) : Quad{};
    }
  }

  GRADPLAN_INLINE void run(const Scalar* signals, Scalar* rows) const {
    constexpr int kSums = 4 * kLanes;
    constexpr int kOwn = kSums > kParts ? kSums / kParts : 1;
    const int first = part() * kSums / kParts;
    const auto place = [&](int i) {
      return (first + i) / 4 * Pass::kRow + Pass::kTo + column() + (first + i) % 4;
    };
    Scalar seen[kOwn] = {};
#pragma unroll
    for (int i = 0; Pass::kBack && i < kOwn; ++i) {
      seen[i] = signals[place(i)];
    }
    Scalar sums[kSums] = {};
#pragma unroll
    for (int i = 0; i < kHeld; ++i) {
      const int k = part() + i * kParts;
      const bool inside = (i + 1) * kParts <= Pass::kDepth || k < Pass::kDepth;
#pragma unroll
      for (int row = 0; row < kLanes; ++row) {
        const Scalar left = inside ? rows[row * Pass::kRow + Pass::kFrom + k] : 0;
#pragma unroll
        for (int j = 0; j < 4; ++j) {
          sums[4 * row + j] += left * held_[i].at[j];
        }
      }
    }
    add_parts<kSums, kParts / 2>(sums);
#pragma unroll
    for (int i = 0; i < kOwn; ++i) {
      const Scalar result = Pass::finish(sums[i], seen[i]);
      if (threadIdx.x < kQuads * kParts && part() * kSums % kParts == 0) {
        rows[place(i)] = result;
      }
    }
  }

private:
  static GRADPLAN_INLINE unsigned part() { return threadIdx.x % kParts; }
  /// Spare threads repeat the work of others, and store nothing.
  static GRADPLAN_INLINE unsigned column() { return threadIdx.x / kParts % kQuads * 4; }

  /// Two threads swap halves of their sums, so that each ends with its share of the totals.
  template <int Count, int Distance> static GRADPLAN_INLINE void add_parts(Scalar* sums) {
    if constexpr (Distance > 0) {
      constexpr int kHalf = Count / 2;
      const bool upper = (threadIdx.x & Distance) != 0;
#pragma unroll
      for (int i = 0; i < Count - kHalf; ++i) {
        const Scalar given = upper ? sums[i] : sums[i + kHalf];
        sums[i] = (upper ? sums[i + kHalf] : sums[i]) + __shfl_xor_sync(kWholeWarp, given, Distance);
      }
      add_parts<Count - kHalf, Distance / 2>(sums);
    }
  }

  Quad held_[kHeld];
};

} // namespace gradplan::kernel
