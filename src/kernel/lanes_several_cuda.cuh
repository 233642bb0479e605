#pragma once

// Several neighbouring lanes to a thread. They share its indices, addresses, constants and barriers, and are
// loaded together. Included by team_cuda.cuh.

namespace gradplan::kernel {

// No loops, since NVRTC takes twenty times as long to unroll one for each operation.
#define GRADPLAN_IN_LANE(lane, value)                                                                        \
  if constexpr (constexpr int i = lane; i < GRADPLAN_THREAD_LANES) {                                         \
    result.at[i] = value;                                                                                    \
  }
#define GRADPLAN_EACH(Result, value)                                                                         \
  Result result;                                                                                             \
  GRADPLAN_IN_LANE(0, value);                                                                                \
  GRADPLAN_IN_LANE(1, value);                                                                                \
  GRADPLAN_IN_LANE(2, value);                                                                                \
  GRADPLAN_IN_LANE(3, value);                                                                                \
  return result;

template <class T> struct alignas(sizeof(T) * GRADPLAN_THREAD_LANES) Several {
  T at[GRADPLAN_THREAD_LANES];

  Several() = default;
#if GRADPLAN_THREAD_LANES == 2
  GRADPLAN_INLINE Several(T x) : at{x, x} {}
#else
  GRADPLAN_INLINE Several(T x) : at{x, x, x, x} {}
#endif
};

using Real = Several<Scalar>;
using Mask = Several<bool>;
using Bits = Several<unsigned>;

#define GRADPLAN_OPERATOR(Result, Operand, sign)                                                             \
  GRADPLAN_INLINE Result operator sign(const Operand& a, const Operand& b) {                                 \
    GRADPLAN_EACH(Result, a.at[i] sign b.at[i])                                                              \
  }
#define GRADPLAN_ARITHMETIC(Operand, sign)                                                                   \
  GRADPLAN_OPERATOR(Operand, Operand, sign)                                                                  \
  GRADPLAN_INLINE void operator sign##=(Operand& a, const Operand& b) {                                      \
    a = a sign b;                                                                                            \
  }
#define GRADPLAN_UNARY(name)                                                                                 \
  GRADPLAN_INLINE Real name(const Real& a) {                                                                 \
    GRADPLAN_EACH(Real, name(a.at[i]))                                                                       \
  }
#define GRADPLAN_BINARY(name)                                                                                \
  GRADPLAN_INLINE Real name(const Real& a, const Real& b) {                                                  \
    GRADPLAN_EACH(Real, name(a.at[i], b.at[i]))                                                              \
  }

// clang-format off
GRADPLAN_ARITHMETIC(Real, +) GRADPLAN_ARITHMETIC(Real, -) GRADPLAN_ARITHMETIC(Real, *) GRADPLAN_ARITHMETIC(Real, /)
GRADPLAN_ARITHMETIC(Bits, +) GRADPLAN_ARITHMETIC(Bits, *) GRADPLAN_ARITHMETIC(Bits, ^) GRADPLAN_ARITHMETIC(Bits, >>)
GRADPLAN_OPERATOR(Mask, Real, ==) GRADPLAN_OPERATOR(Mask, Real, !=)
GRADPLAN_OPERATOR(Mask, Real, <) GRADPLAN_OPERATOR(Mask, Real, <=)

GRADPLAN_BINARY(smaller) GRADPLAN_BINARY(larger) GRADPLAN_BINARY(power) GRADPLAN_BINARY(divide)
GRADPLAN_UNARY(absolute) GRADPLAN_UNARY(round_down) GRADPLAN_UNARY(round_even)
GRADPLAN_UNARY(square_root) GRADPLAN_UNARY(inverse_root) GRADPLAN_UNARY(rough_inverse_root)
GRADPLAN_UNARY(exponential) GRADPLAN_UNARY(logarithm)
GRADPLAN_UNARY(sine) GRADPLAN_UNARY(cosine) GRADPLAN_UNARY(tangent)
GRADPLAN_UNARY(arc_sine) GRADPLAN_UNARY(arc_cosine) GRADPLAN_UNARY(arc_tangent)
GRADPLAN_UNARY(hyperbolic_sine) GRADPLAN_UNARY(hyperbolic_cosine) GRADPLAN_UNARY(hyperbolic_tangent)
GRADPLAN_UNARY(noise_logarithm) GRADPLAN_UNARY(noise_sine) GRADPLAN_UNARY(noise_cosine)

GRADPLAN_INLINE Real splat(Scalar x) { return x; }
GRADPLAN_INLINE Real operator-(const Real& a) { GRADPLAN_EACH(Real, -a.at[i]) }
GRADPLAN_INLINE Real to_real(const Bits& x) { GRADPLAN_EACH(Real, static_cast<Scalar>(x.at[i])) }
GRADPLAN_INLINE Bits to_bits(const Mask& x) { GRADPLAN_EACH(Bits, x.at[i] ? 1 : 0) }
GRADPLAN_INLINE Mask logical_not(const Mask& a) { GRADPLAN_EACH(Mask, !a.at[i]) }
GRADPLAN_INLINE Mask logical_and(const Mask& a, const Mask& b) { GRADPLAN_EACH(Mask, a.at[i] & b.at[i]) }
GRADPLAN_INLINE Mask logical_or(const Mask& a, const Mask& b) { GRADPLAN_EACH(Mask, a.at[i] | b.at[i]) }
GRADPLAN_INLINE bool surely_less(const Real& /*a*/, const Real& /*b*/) { return false; }
GRADPLAN_INLINE Bits high_words(const Bits& x, unsigned y) { GRADPLAN_EACH(Bits, __umulhi(x.at[i], y)) }

GRADPLAN_INLINE Real select(const Mask& condition, Real a, Real b) {
  GRADPLAN_EACH(Real, condition.at[i] ? a.at[i] : b.at[i])
}

GRADPLAN_INLINE Mask has_bit(const Real& a, const Real& bit) {
  GRADPLAN_EACH(Mask, (static_cast<int>(a.at[i]) & static_cast<int>(bit.at[i])) != 0)
}

template <class Function, class... Reals> GRADPLAN_INLINE Real each_lane(Function function, Reals... x) {
  GRADPLAN_EACH(Real, static_cast<Scalar>(function(x.at[i]...)))
}

GRADPLAN_INLINE void multiply_wide(Bits x, unsigned factor, Bits& high, Bits& low) {
  high = high_words(x, factor);
  low = x * factor;
}
// clang-format on

} // namespace gradplan::kernel
