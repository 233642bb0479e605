#pragma once

// The functions of one number, for CUDA and the reference device.

namespace gradplan::kernel {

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
GRADPLAN_INLINE Scalar smaller(Scalar a, Scalar b) { return GRADPLAN_LIBM(fmin)(a, b); }
GRADPLAN_INLINE Scalar larger(Scalar a, Scalar b) { return GRADPLAN_LIBM(fmax)(a, b); }
GRADPLAN_INLINE Scalar absolute(Scalar a) { return GRADPLAN_LIBM(fabs)(a); }
GRADPLAN_INLINE Scalar round_down(Scalar a) { return GRADPLAN_LIBM(floor)(a); }
GRADPLAN_INLINE Scalar round_even(Scalar a) { return GRADPLAN_LIBM(rint)(a); }
GRADPLAN_INLINE Scalar exponential(Scalar a) { return GRADPLAN_COMMON(exp)(a); }
GRADPLAN_INLINE Scalar logarithm(Scalar a) { return GRADPLAN_LIBM(log)(a); }
GRADPLAN_INLINE Scalar power(Scalar a, Scalar b) { return GRADPLAN_LIBM(pow)(a, b); }
GRADPLAN_INLINE Scalar arc_sine(Scalar a) { return GRADPLAN_LIBM(asin)(a); }
GRADPLAN_INLINE Scalar arc_cosine(Scalar a) { return GRADPLAN_LIBM(acos)(a); }
GRADPLAN_INLINE Scalar arc_tangent(Scalar a) { return GRADPLAN_LIBM(atan)(a); }
GRADPLAN_INLINE Scalar hyperbolic_sine(Scalar a) { return GRADPLAN_LIBM(sinh)(a); }
GRADPLAN_INLINE Scalar hyperbolic_cosine(Scalar a) { return GRADPLAN_LIBM(cosh)(a); }
GRADPLAN_INLINE Scalar hyperbolic_tangent(Scalar a) { return GRADPLAN_LIBM(tanh)(a); }
GRADPLAN_INLINE Scalar noise_logarithm(Scalar a) { return GRADPLAN_QUICK(log)(a); }
GRADPLAN_INLINE Scalar noise_sine(Scalar a) { return GRADPLAN_QUICK(sin)(a); }
GRADPLAN_INLINE Scalar noise_cosine(Scalar a) { return GRADPLAN_QUICK(cos)(a); }

#ifdef __CUDACC_RTC__
GRADPLAN_INLINE Scalar inverse_root(Scalar a) { return GRADPLAN_LIBM(rsqrt)(a); }
#else
GRADPLAN_INLINE Scalar inverse_root(Scalar a) { return 1 / GRADPLAN_LIBM(sqrt)(a); }
#endif
GRADPLAN_INLINE Scalar rough_inverse_root(Scalar a) { return inverse_root(a); }

#if !defined(__CUDACC_RTC__) || GRADPLAN_F64 || defined(GRADPLAN_TRAINING)
GRADPLAN_INLINE Scalar sine(Scalar a) { return GRADPLAN_COMMON(sin)(a); }
GRADPLAN_INLINE Scalar cosine(Scalar a) { return GRADPLAN_COMMON(cos)(a); }
GRADPLAN_INLINE Scalar tangent(Scalar a) { return GRADPLAN_COMMON(tan)(a); }
GRADPLAN_INLINE Scalar divide(Scalar a, Scalar b) { return a / b; }
GRADPLAN_INLINE Scalar square_root(Scalar a) { return GRADPLAN_LIBM(sqrt)(a); }
#else
#define GRADPLAN_SCORE_MATHS
#endif
// clang-format on

} // namespace gradplan::kernel

#ifdef GRADPLAN_SCORE_MATHS
#include "kernel/score_maths_cuda.cuh"
#endif
