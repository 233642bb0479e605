#pragma once

// One lane to a thread: CUDA, and the reference device. Included by platform.hpp.

#include "kernel/scalar_maths.hpp"

namespace gradplan::kernel {

using Real = Scalar;
using Mask = bool;
using Bits = unsigned;

// clang-format off
GRADPLAN_INLINE Real splat(Scalar x) { return x; }
GRADPLAN_INLINE Real to_real(Bits x) { return static_cast<Real>(x); }
GRADPLAN_INLINE Bits to_bits(Mask x) { return x ? 1 : 0; }
GRADPLAN_INLINE Mask logical_not(Mask a) { return !a; }
GRADPLAN_INLINE Mask logical_and(Mask a, Mask b) { return a && b; }
GRADPLAN_INLINE Mask logical_or(Mask a, Mask b) { return a || b; }
GRADPLAN_INLINE Real select(Mask condition, Real a, Real b) { return condition ? a : b; }
GRADPLAN_INLINE bool surely_less(Real /*a*/, Real /*b*/) { return false; }
GRADPLAN_INLINE Mask has_bit(Real a, Real bit) { return (static_cast<int>(a) & static_cast<int>(bit)) != 0; }
// clang-format on

GRADPLAN_INLINE void multiply_wide(Bits x, unsigned factor, Bits& high, Bits& low) {
  const unsigned long long product = static_cast<unsigned long long>(x) * factor;
  high = static_cast<Bits>(product >> 32U);
  low = static_cast<Bits>(product);
}

template <class Function, class... Reals> GRADPLAN_INLINE Real each_lane(Function function, Reals... x) {
  return static_cast<Real>(function(x...));
}

} // namespace gradplan::kernel
