#pragma once

// A team that is one host thread. Included by platform.hpp, after the lanes.

#ifdef GRADPLAN_GENERATED
extern "C" int sched_yield();
#else
#include <sched.h>
#endif

namespace gradplan::kernel {

constexpr bool kGpu = false;
/// Reals from one slot of a tile to the next.
constexpr int kStride = 1;

struct Team {
  int index = 0;
  int count = 1;
};

// clang-format off
GRADPLAN_INLINE int worker() { return 0; }
GRADPLAN_INLINE int own_lane() { return 0; }
GRADPLAN_INLINE void sync_team() {}
GRADPLAN_INLINE void prefetch_line(const Scalar* /*at*/) {}
GRADPLAN_INLINE void prefetch(const void* /*first*/, int /*slots*/) {}
GRADPLAN_INLINE void prefetch_values(const Scalar* /*first*/, int /*values*/) {}
template <class T> GRADPLAN_INLINE T read_only(const T* from) { return *from; }
// clang-format on

GRADPLAN_INLINE Scalar first_lane(Real x) {
  return *reinterpret_cast<const Scalar*>(&x);
}

GRADPLAN_INLINE Bits lane_numbers() {
  Bits numbers{};
  for (int lane = 0; lane < kLanes; ++lane) {
    reinterpret_cast<unsigned*>(&numbers)[lane] = lane;
  }
  return numbers;
}

/// `value(lane)` in each lane.
template <class Function> GRADPLAN_INLINE Real from_lanes(Function value) {
  Real x{};
  for (int lane = 0; lane < kLanes; ++lane) {
    reinterpret_cast<Scalar*>(&x)[lane] = value(lane);
  }
  return x;
}

/// `visit(lane, its value)` for each lane.
template <class Function> GRADPLAN_INLINE void for_lanes(Real x, Function visit) {
  for (int lane = 0; lane < kLanes; ++lane) {
    visit(lane, reinterpret_cast<const Scalar*>(&x)[lane]);
  }
}

/// Adds the halves of the lanes until one is left.
template <int Lanes = kLanes> GRADPLAN_INLINE Scalar sum_lanes(const void* lanes) {
  if constexpr (Lanes == 1) {
    return *static_cast<const Scalar*>(lanes);
  } else {
    // NOLINTNEXTLINE(modernize-use-using): GCC drops a dependent vector size from an alias.
    typedef Scalar Half __attribute__((vector_size(Lanes / 2 * sizeof(Scalar)), may_alias));
    const Half halves = static_cast<const Half*>(lanes)[0] + static_cast<const Half*>(lanes)[1];
    return sum_lanes<Lanes / 2>(&halves);
  }
}

#if GRADPLAN_LANES > 1

/// The sums of neighbouring lanes: those of `a`, then those of `b`.
GRADPLAN_INLINE Real add_neighbours(Real a, Real b) {
#ifdef __clang__
  Real sums{};
  for (int lane = 0; lane < kLanes / 2; ++lane) {
    sums[lane] = a[2 * lane] + a[2 * lane + 1];
    sums[kLanes / 2 + lane] = b[2 * lane] + b[2 * lane + 1];
  }
  return sums;
#else
  const Mask even = 2 * __builtin_convertvector(lane_numbers(), Mask);
  return __builtin_shuffle(a, b, even) + __builtin_shuffle(a, b, even + 1);
#endif
}

/// Lane `i` gets the sum of `x[i]`, for far less than summing each alone.
template <int Count = kLanes> GRADPLAN_INLINE Real sum_each(const Real* x) {
  if constexpr (Count == 1) {
    return *x;
  } else {
    return add_neighbours(sum_each<Count / 2>(x), sum_each<Count / 2>(x + Count / 2));
  }
}

/// Sums the lanes of each of `count` slots into `sums`, or onto them.
inline void sum_slots(const Real* slots, int count, Scalar* sums, bool adds) {
  int slot = 0;
  for (; slot + kLanes <= count; slot += kLanes) {
    Real total{};
    if (adds) {
      __builtin_memcpy(&total, sums + slot, sizeof total);
    }
    total += sum_each(slots + slot);
    __builtin_memcpy(sums + slot, &total, sizeof total);
  }
  for (; slot < count; ++slot) {
    sums[slot] = (adds ? sums[slot] : 0) + sum_lanes(slots + slot);
  }
}

#endif

GRADPLAN_INLINE bool any_own_lane(Mask mask) {
  const Real flags = mask ? splat(1) : splat(0);
  return sum_lanes(&flags) != 0;
}

template <int Rows, class Combine> GRADPLAN_INLINE Real reduce_workers(Real x, Combine /*combine*/) {
  return x;
}

GRADPLAN_INLINE bool any_in_team(Mask mask) {
  return any_own_lane(mask);
}

/// Waits for all teams. An epoch can be shorter than a sleep, so it spins.
inline void sync_teams(unsigned* barrier, Team team) {
  constexpr int kSpins = 4000;
  const unsigned round = __atomic_load_n(barrier + 1, __ATOMIC_ACQUIRE);
  if (__atomic_add_fetch(barrier, 1, __ATOMIC_ACQ_REL) == static_cast<unsigned>(team.count)) {
    __atomic_store_n(barrier, 0, __ATOMIC_RELAXED);
    __atomic_store_n(barrier + 1, round + 1, __ATOMIC_RELEASE);
  }
  for (long spins = 0; __atomic_load_n(barrier + 1, __ATOMIC_ACQUIRE) == round; ++spins) {
    if (spins > kSpins) {
      sched_yield();
    }
  }
}

} // namespace gradplan::kernel
