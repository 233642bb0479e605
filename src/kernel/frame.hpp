#pragma once

#include "kernel/maths.hpp"
#include "kernel/series.hpp"

namespace gradplan::kernel {

/// Consecutive slots of one tile, as this thread sees them.
struct Slots {
  Real* first = nullptr;

  GRADPLAN_INLINE Real& operator[](Index slot) const { return first[slot * kStride]; }
  GRADPLAN_INLINE Slots operator+(long long slots) const { return {first + slots * kStride}; }
};

GRADPLAN_INLINE Slots tiled(const void* array) {
  return {static_cast<Real*>(const_cast<void*>(array)) + own_lane()};
}

/// One plan's slots, which every lane reads alike.
struct Repeated {
  const Scalar* first = nullptr;

  GRADPLAN_INLINE Real operator[](Index slot) const { return splat(first[slot]); }
  GRADPLAN_INLINE Repeated operator+(long long slots) const { return {first + slots}; }
};

#if GRADPLAN_SHARED_PLAN
using PlanSlots = Repeated;
#else
using PlanSlots = Slots;
#endif

/// All that one generated step reads and writes.
struct Frame {
  const Scalar* reals = nullptr;
  const int* indices = nullptr;
  const Scalar* series_array = nullptr;
  const Scalar* initial = nullptr;
  /// If set, a start state for each lane, in place of `initial`.
  Slots starts;
  Slots work;
  /// Uniform slots, then normal ones.
  Slots noise;
  PlanSlots parameters;
  Slots tape;
  /// Those of the step that runs next, if there is one, which the GPU fetches early.
  PlanSlots next_parameters;
  Slots next_tape;
  bool has_next = false;
  Real settings[kSettingCount] = {};

  /// The adjoints of what a step records for a network.
  Slots feedback;
  Slots gradient;
  bool adds_gradient = false;
  Slots record;
  Recording recording = Recording::None;

  GRADPLAN_INLINE Frame(const CommonArguments& arguments, Slots work_slots)
      : reals(static_cast<const Scalar*>(arguments.reals)), indices(arguments.indices),
        series_array(static_cast<const Scalar*>(arguments.series)),
        initial(static_cast<const Scalar*>(arguments.initial)), work(work_slots) {}

  [[nodiscard]] GRADPLAN_INLINE Real real(Index at) const { return splat(read_only(reals + at)); }
  [[nodiscard]] GRADPLAN_INLINE int index(Index at) const { return read_only(indices + at); }
  [[nodiscard]] GRADPLAN_INLINE Real series(Real clock, Real column) const {
#ifndef __CUDACC_RTC__
    // Only the lanes of single steps can be at different clocks.
    if (!any_own_lane(clock != splat(first_lane(clock)))) {
      return splat(series_value(series_array, first_lane(clock), first_lane(column)));
    }
#endif
    return each_lane([this](Scalar at, Scalar own) { return series_value(series_array, at, own); }, clock,
                     column);
  }
  [[nodiscard]] GRADPLAN_INLINE Real start(int slot) const {
    return starts.first != nullptr ? starts[slot] : splat(initial[slot]);
  }

  /// On the GPU a shared plan's gradient is summed over the lanes at once, and is not tiled. Given `Rows`,
  /// all workers call it, and so many of them write.
  template <int Rows = 0> GRADPLAN_INLINE void put_gradient(int slot, Real value) const {
    const bool writes = Rows == 0 || Rows >= kWorkers || worker() < Rows;
#if defined(__CUDACC_RTC__) && GRADPLAN_SHARED_PLAN
    const bool leads = writes && own_lane() == 0;
    store_or_add(reinterpret_cast<Scalar*>(gradient.first) + slot, sum_own_lanes<(Rows > 0)>(value),
                 leads && !adds_gradient, leads && adds_gradient);
#else
    if (writes) {
      gradient[slot] =
          GRADPLAN_SUMS_SAMPLES && !kSharedPlan && adds_gradient ? gradient[slot] + value : value;
    }
#endif
  }

  GRADPLAN_INLINE void put_record(int slot, Real value) const {
    if (recording == Recording::AllRollouts) {
      record[slot] = value;
    } else if (recording == Recording::FirstRollout && own_lane() == 0) {
      reinterpret_cast<Scalar*>(record.first)[slot] = first_lane(value);
    }
  }
};

} // namespace gradplan::kernel
