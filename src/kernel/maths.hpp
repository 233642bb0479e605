#pragma once

// The operations that generated code calls, as far as they read the same on every platform.

#include "kernel/platform.hpp"

namespace gradplan::kernel {

#ifdef __CUDACC_RTC__
#define GRADPLAN_INFINITY static_cast<Scalar>(__int_as_float(0x7F800000))
#else
#define GRADPLAN_INFINITY static_cast<Scalar>(__builtin_inf())
#endif

// clang-format off
GRADPLAN_INLINE Mask equal(Real a, Real b) { return a == b; }
GRADPLAN_INLINE Mask less(Real a, Real b) { return a < b; }
GRADPLAN_INLINE Mask less_equal(Real a, Real b) { return a <= b; }
GRADPLAN_INLINE Mask is_finite(Real a) { return absolute(a) < splat(GRADPLAN_INFINITY); }
GRADPLAN_INLINE Mask as_mask(Real a) { return a != splat(0); }
GRADPLAN_INLINE Real as_real(Mask a) { return select(a, splat(1), splat(0)); }

GRADPLAN_INLINE Real negate(Real a) { return -a; }
GRADPLAN_INLINE Real add(Real a, Real b) { return a + b; }
GRADPLAN_INLINE Real subtract(Real a, Real b) { return a - b; }
GRADPLAN_INLINE Real multiply(Real a, Real b) { return a * b; }
GRADPLAN_INLINE Real gate(Real a, Real b) { return select(as_mask(a), a * b, splat(0)); }
GRADPLAN_INLINE Real sign(Real a) { return select(a < splat(0), splat(-1), as_real(splat(0) < a)); }
GRADPLAN_INLINE Real clamp(Real a, Real low, Real high) { return smaller(larger(a, low), high); }
GRADPLAN_INLINE Real leaky_min(Real a, Real limit, Real /*leak*/) { return smaller(a, limit); }
GRADPLAN_INLINE Real leaky_max(Real a, Real limit, Real /*leak*/) { return larger(a, limit); }
// clang-format on

GRADPLAN_INLINE Real soft_sign(Real a) {
  const Real x = clamp(a, splat(-1e9), splat(1e9));
  return x * inverse_root(splat(1) + x * x);
}

inline Real gamma_function(Real a) {
  return each_lane([](double x) { return tgamma(x); }, a);
}

inline Real log_gamma(Real a) {
  return each_lane([](double x) { return special::log_gamma(x); }, a);
}

inline Real digamma(Real a) {
  return each_lane([](double x) { return special::digamma(x); }, a);
}

inline Real gamma_draw(Real shape, Real uniform) {
  return each_lane([](double a, double u) { return special::gamma_draw(a, u); }, shape, uniform);
}

inline Real poisson_draw(Real rate, Real uniform) {
  return each_lane([](double mean, double u) { return special::poisson_draw(mean, u); }, rate, uniform);
}

inline Real binomial_draw(Real trials, Real chance, Real uniform) {
  return each_lane([](double n, double p, double u) { return special::binomial_draw(n, p, u); }, trials,
                   chance, uniform);
}

} // namespace gradplan::kernel
