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
GRADPLAN_INLINE void prefetch(const void* /*first*/, int /*slots*/) {}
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

GRADPLAN_INLINE bool any_own_lane(Mask mask) {
  const Real flags = mask ? splat(1) : splat(0);
  return sum_lanes(&flags) != 0;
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
