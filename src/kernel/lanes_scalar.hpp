#pragma once

// One lane to a thread: CUDA, and the reference device. Included by platform.hpp.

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

#if GRADPLAN_F64
#define GRADPLAN_LIBM(name) ::name
#else
#define GRADPLAN_LIBM(name) ::name##f
#endif

// The special function unit is good to a few millionths: enough for gradients and noise, not for scores.
#if defined(__CUDACC_RTC__) && !GRADPLAN_F64
#define GRADPLAN_QUICK(name) __##name##f
#else
#define GRADPLAN_QUICK(name) GRADPLAN_LIBM(name)
#endif
#ifdef GRADPLAN_TRAINING
#define GRADPLAN_COMMON(name) GRADPLAN_QUICK(name)
#else
#define GRADPLAN_COMMON(name) GRADPLAN_LIBM(name)
#endif

// clang-format off
GRADPLAN_INLINE Real smaller(Real a, Real b) { return GRADPLAN_LIBM(fmin)(a, b); }
GRADPLAN_INLINE Real larger(Real a, Real b) { return GRADPLAN_LIBM(fmax)(a, b); }
GRADPLAN_INLINE Real absolute(Real a) { return GRADPLAN_LIBM(fabs)(a); }
GRADPLAN_INLINE Real round_down(Real a) { return GRADPLAN_LIBM(floor)(a); }
GRADPLAN_INLINE Real round_even(Real a) { return GRADPLAN_LIBM(rint)(a); }
GRADPLAN_INLINE Real exponential(Real a) { return GRADPLAN_COMMON(exp)(a); }
GRADPLAN_INLINE Real logarithm(Real a) { return GRADPLAN_LIBM(log)(a); }
GRADPLAN_INLINE Real power(Real a, Real b) { return GRADPLAN_LIBM(pow)(a, b); }
GRADPLAN_INLINE Real sine(Real a) { return GRADPLAN_COMMON(sin)(a); }
GRADPLAN_INLINE Real cosine(Real a) { return GRADPLAN_COMMON(cos)(a); }
GRADPLAN_INLINE Real tangent(Real a) { return GRADPLAN_COMMON(tan)(a); }
GRADPLAN_INLINE Real arc_sine(Real a) { return GRADPLAN_LIBM(asin)(a); }
GRADPLAN_INLINE Real arc_cosine(Real a) { return GRADPLAN_LIBM(acos)(a); }
GRADPLAN_INLINE Real arc_tangent(Real a) { return GRADPLAN_LIBM(atan)(a); }
GRADPLAN_INLINE Real hyperbolic_sine(Real a) { return GRADPLAN_LIBM(sinh)(a); }
GRADPLAN_INLINE Real hyperbolic_cosine(Real a) { return GRADPLAN_LIBM(cosh)(a); }
GRADPLAN_INLINE Real hyperbolic_tangent(Real a) { return GRADPLAN_LIBM(tanh)(a); }
GRADPLAN_INLINE Real noise_logarithm(Real a) { return GRADPLAN_QUICK(log)(a); }
GRADPLAN_INLINE Real noise_sine(Real a) { return GRADPLAN_QUICK(sin)(a); }
GRADPLAN_INLINE Real noise_cosine(Real a) { return GRADPLAN_QUICK(cos)(a); }

#ifdef __CUDACC_RTC__
GRADPLAN_INLINE Real inverse_root(Real a) { return GRADPLAN_LIBM(rsqrt)(a); }
#else
GRADPLAN_INLINE Real inverse_root(Real a) { return 1 / GRADPLAN_LIBM(sqrt)(a); }
#endif
GRADPLAN_INLINE Real rough_inverse_root(Real a) { return inverse_root(a); }

// A score must see floor(6 / 3) as 2, which the GPU's quick quotient does not promise.
#if defined(__CUDACC_RTC__) && !GRADPLAN_F64 && !defined(GRADPLAN_TRAINING)
GRADPLAN_INLINE Real divide(Real a, Real b) { return __fdiv_rn(a, b); }
GRADPLAN_INLINE Real square_root(Real a) { return __fsqrt_rn(a); }
#else
GRADPLAN_INLINE Real divide(Real a, Real b) { return a / b; }
GRADPLAN_INLINE Real square_root(Real a) { return GRADPLAN_LIBM(sqrt)(a); }
#endif
// clang-format on

} // namespace gradplan::kernel
