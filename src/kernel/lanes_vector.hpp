#pragma once

// The lanes as one of the compiler's vectors. Included by platform.hpp. A few instructions are written
// as assembly because <immintrin.h> takes longer to read than a kernel takes to compile.

namespace gradplan::kernel {

#define GRADPLAN_BYTES (GRADPLAN_LANES * (GRADPLAN_F64 ? 8 : 4))

// Whether a vector is one AVX register, which the user's own compiler flags may prevent.
#if defined(__AVX512VL__) || (defined(__AVX2__) && GRADPLAN_BYTES <= 32)
#define GRADPLAN_AVX 1
#else
#define GRADPLAN_AVX 0
#endif

#if defined(__aarch64__) && GRADPLAN_BYTES == 16
#define GRADPLAN_NEON 1
#else
#define GRADPLAN_NEON 0
#endif

using Real = Scalar __attribute__((vector_size(GRADPLAN_BYTES)));
using Mask = decltype(Real{} < Real{});
using Bits = unsigned __attribute__((vector_size(GRADPLAN_LANES * 4)));
using Ints = int __attribute__((vector_size(GRADPLAN_LANES * 4)));

// clang-format off
GRADPLAN_INLINE Real splat(Scalar x) { return x - Real{}; }
GRADPLAN_INLINE Real to_real(Bits x) { return __builtin_convertvector(reinterpret_cast<Ints>(x), Real); }
GRADPLAN_INLINE Bits to_bits(Mask x) { return __builtin_convertvector(x, Bits) & 1U; }
GRADPLAN_INLINE Mask logical_not(Mask a) { return ~a; }
GRADPLAN_INLINE Mask logical_and(Mask a, Mask b) { return a & b; }
GRADPLAN_INLINE Mask logical_or(Mask a, Mask b) { return a | b; }
GRADPLAN_INLINE Real select(Mask condition, Real a, Real b) { return condition ? a : b; }
GRADPLAN_INLINE Real divide(Real a, Real b) { return a / b; }
// clang-format on

GRADPLAN_INLINE Mask has_bit(Real a, Real bit) {
  return (__builtin_convertvector(a, Mask) & __builtin_convertvector(bit, Mask)) != 0;
}

GRADPLAN_INLINE Real absolute(Real a) {
  return reinterpret_cast<Real>(reinterpret_cast<Mask>(a) & ~reinterpret_cast<Mask>(splat(-0.0)));
}

template <class Function, class... Reals> GRADPLAN_INLINE Real each_lane(Function function, Reals... x) {
  Real result{};
#pragma GCC unroll 1
  for (int lane = 0; lane < kLanes; ++lane) {
    result[lane] = static_cast<Scalar>(function(x[lane]...));
  }
  return result;
}

#define GRADPLAN_TEXT(x) #x
#define GRADPLAN_QUOTE(x) GRADPLAN_TEXT(x)
#if GRADPLAN_F64
#define GRADPLAN_PACKED "pd"
#define GRADPLAN_ARRANGEMENT "2d"
#define GRADPLAN_SUFFIX ""
#define GRADPLAN_BUILTIN(name) __builtin_##name
#else
#define GRADPLAN_PACKED "ps"
#define GRADPLAN_ARRANGEMENT "4s"
#define GRADPLAN_SUFFIX "f"
#define GRADPLAN_BUILTIN(name) __builtin_##name##f
#endif

#define GRADPLAN_BY_LANE(name, libm)                                                                         \
  GRADPLAN_INLINE Real name(Real a) {                                                                        \
    return each_lane([](Scalar x) { return GRADPLAN_BUILTIN(libm)(x); }, a);                                 \
  }

#define GRADPLAN_INSTRUCTION(name, text)                                                                     \
  GRADPLAN_INLINE Real name(Real a) {                                                                        \
    Real result;                                                                                             \
    asm(text " %1, %0" : "=v"(result) : "v"(a));                                                             \
    return result;                                                                                           \
  }

#if GRADPLAN_AVX

GRADPLAN_INLINE Real smaller(Real a, Real b) {
  Real result;
  asm("vmin" GRADPLAN_PACKED " %2, %1, %0" : "=v"(result) : "v"(b), "v"(a));
  return result;
}

GRADPLAN_INLINE Real larger(Real a, Real b) {
  Real result;
  asm("vmax" GRADPLAN_PACKED " %2, %1, %0" : "=v"(result) : "v"(b), "v"(a));
  return result;
}

GRADPLAN_INSTRUCTION(square_root, "vsqrt" GRADPLAN_PACKED)
#ifdef __AVX512VL__
GRADPLAN_INSTRUCTION(round_down, "vrndscale" GRADPLAN_PACKED " $9,")
GRADPLAN_INSTRUCTION(round_even, "vrndscale" GRADPLAN_PACKED " $8,")
#else
GRADPLAN_INSTRUCTION(round_down, "vround" GRADPLAN_PACKED " $9,")
GRADPLAN_INSTRUCTION(round_even, "vround" GRADPLAN_PACKED " $8,")
#endif

#else

GRADPLAN_INLINE Real smaller(Real a, Real b) {
  return b < a ? b : a;
}

GRADPLAN_INLINE Real larger(Real a, Real b) {
  return a < b ? b : a;
}

#if GRADPLAN_NEON
#define GRADPLAN_NEON_INSTRUCTION(name, text)                                                                \
  GRADPLAN_INLINE Real name(Real a) {                                                                        \
    Real result;                                                                                             \
    asm(text " %0." GRADPLAN_ARRANGEMENT ", %1." GRADPLAN_ARRANGEMENT : "=w"(result) : "w"(a));              \
    return result;                                                                                           \
  }
GRADPLAN_NEON_INSTRUCTION(square_root, "fsqrt")
GRADPLAN_NEON_INSTRUCTION(round_down, "frintm")
GRADPLAN_NEON_INSTRUCTION(round_even, "frintn")
#else
GRADPLAN_BY_LANE(square_root, sqrt)
GRADPLAN_BY_LANE(round_down, floor)
GRADPLAN_BY_LANE(round_even, rint)
#endif

#endif

/// True only if it holds in every lane. Always false where a branch would cost more than it saves.
GRADPLAN_INLINE bool surely_less([[maybe_unused]] Real a, [[maybe_unused]] Real b) {
  bool holds = false;
#ifdef __AVX512VL__
  asm("vcmpngt" GRADPLAN_PACKED " %1, %2, %%k1; kortestw %%k1, %%k1"
      : "=@ccz"(holds)
      : "v"(a), "v"(b)
      : "k1");
#endif
  return __builtin_expect(holds, true);
}

#if GRADPLAN_AVX && !GRADPLAN_F64

#ifdef __AVX512VL__
GRADPLAN_INSTRUCTION(rough_inverse_root, "vrsqrt14ps")
#else
GRADPLAN_INSTRUCTION(rough_inverse_root, "vrsqrtps")
#endif

GRADPLAN_INLINE Real inverse_root(Real a) {
  const Real rough = rough_inverse_root(a);
  return rough * (1.5F - 0.5F * a * rough * rough);
}

#else

GRADPLAN_INLINE Real inverse_root(Real a) {
  return 1 / square_root(a);
}

GRADPLAN_INLINE Real rough_inverse_root(Real a) {
  return inverse_root(a);
}

#endif

#if GRADPLAN_AVX && GRADPLAN_LANES >= 4
#define GRADPLAN_PAIRS

/// Half of the lanes' words, each in the low half of a pair. What the high half holds does not matter.
using Pairs = unsigned long long __attribute__((vector_size(sizeof(Bits))));

GRADPLAN_INLINE void multiply_wide(Pairs x, unsigned factor, Pairs& high, Pairs& low) {
  asm("vpmuludq %2, %1, %0" : "=v"(low) : "v"(x), "v"(factor + Pairs{}));
  high = low >> 32U;
}

#else

GRADPLAN_INLINE void multiply_wide(Bits x, unsigned factor, Bits& high, Bits& low) {
  low = x * factor;
  for (int lane = 0; lane < kLanes; ++lane) {
    high[lane] = static_cast<unsigned>(static_cast<unsigned long long>(x[lane]) * factor >> 32U);
  }
}

#endif

// glibc's vector maths, by the names that the x86-64 vector ABI gives it.
#if defined(GRADPLAN_LIBMVEC) && (GRADPLAN_BYTES == 16 || GRADPLAN_AVX)

#if GRADPLAN_BYTES == 64
#define GRADPLAN_ABI "_ZGVeN" GRADPLAN_QUOTE(GRADPLAN_LANES)
#elif GRADPLAN_BYTES == 32
#define GRADPLAN_ABI "_ZGVdN" GRADPLAN_QUOTE(GRADPLAN_LANES)
#else
#define GRADPLAN_ABI "_ZGVbN" GRADPLAN_QUOTE(GRADPLAN_LANES)
#endif

#define GRADPLAN_MATHS(name, libm)                                                                           \
  Real name(Real) asm(GRADPLAN_ABI "v_" #libm GRADPLAN_SUFFIX) __attribute__((const));

Real power(Real, Real) asm(GRADPLAN_ABI "vv_pow" GRADPLAN_SUFFIX) __attribute__((const));

#else

#define GRADPLAN_MATHS(name, libm) GRADPLAN_BY_LANE(name, libm)

GRADPLAN_INLINE Real power(Real a, Real b) {
  return each_lane([](Scalar x, Scalar y) { return GRADPLAN_BUILTIN(pow)(x, y); }, a, b);
}

#endif

GRADPLAN_MATHS(arc_sine, asin)
GRADPLAN_MATHS(arc_cosine, acos)
GRADPLAN_MATHS(arc_tangent, atan)
GRADPLAN_MATHS(hyperbolic_sine, sinh)
GRADPLAN_MATHS(hyperbolic_cosine, cosh)
GRADPLAN_MATHS(hyperbolic_tangent, tanh)

} // namespace gradplan::kernel

#include "kernel/quick_maths_host.hpp"
