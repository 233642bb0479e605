#pragma once

// The commonest functions as inline polynomials, for noise and training in f32. A call to the library costs
// more than they do, since it spills every vector register. Included by lanes_vector.hpp.

namespace gradplan::kernel {

#if GRADPLAN_AVX && defined(__FMA__) && !GRADPLAN_F64
#define GRADPLAN_QUICK_ANGLES

GRADPLAN_INLINE Real polynomial(Real /*x*/, float last) {
  return splat(last);
}

/// The coefficients are in rising order.
template <class... Floats> GRADPLAN_INLINE Real polynomial(Real x, float first, Floats... rest) {
  return first + x * polynomial(x, rest...);
}

/// An angle less its nearest multiple of pi. Its functions are good to about 2e-7, absolutely.
struct Angle {
  Real rest;
  /// The sign bit, if that multiple is odd.
  Bits flip;

  GRADPLAN_INLINE explicit Angle(Real x) {
    const Real turns = round_even(x * 0.318309886F);
    // The bounds are for an angle so large that its rounding is more than a turn.
    rest = smaller(larger(x - turns * 3.14159274F + turns * 8.74227766e-8F, splat(-1.6F)), splat(1.6F));
    flip = reinterpret_cast<Bits>(__builtin_convertvector(turns, Ints)) << 31U;
  }

  [[nodiscard]] GRADPLAN_INLINE Real flipped(Real x) const {
    return reinterpret_cast<Real>(reinterpret_cast<Bits>(x) ^ flip);
  }
  [[nodiscard]] GRADPLAN_INLINE Real sine() const {
    return flipped(
        rest * polynomial(rest * rest, 1, -0.166666605F, 0.00833308816F, -0.000198111122F, 2.60893163e-06F));
  }
  [[nodiscard]] GRADPLAN_INLINE Real cosine() const {
    return flipped(
        polynomial(rest * rest, 1, -0.499999323F, 0.0416639894F, -0.00138559267F, 2.31943767e-05F));
  }
};

#endif

#if defined(GRADPLAN_QUICK_ANGLES) && defined(GRADPLAN_TRAINING)
// clang-format off
GRADPLAN_INLINE Real sine(Real a) { return Angle(a).sine(); }
GRADPLAN_INLINE Real cosine(Real a) { return Angle(a).cosine(); }
// Near a pole the cosine may round to zero, which the true one never is.
GRADPLAN_INLINE Real tangent(Real a) { return sine(a) / (cosine(a) == 0 ? splat(3e-8F) : cosine(a)); }
// clang-format on
#else
GRADPLAN_MATHS(sine, sin)
GRADPLAN_MATHS(cosine, cos)
GRADPLAN_MATHS(tangent, tan)
#endif

// AVX-512 takes numbers apart and puts them together with zeros, infinities and NaN all handled.
#if defined(GRADPLAN_QUICK_ANGLES) && defined(__AVX512VL__)
#define GRADPLAN_QUICK_POWERS

GRADPLAN_INSTRUCTION(binary_exponent, "vgetexpps")
// From 0.75 to 1.5, and NaN for a negative number.
GRADPLAN_INSTRUCTION(mantissa, "vgetmantps $11,")

GRADPLAN_INLINE Real quick_logarithm(Real a) {
  const Real scaled = mantissa(a);
  const Real x = scaled - 1;
  return (binary_exponent(a) - binary_exponent(scaled)) * 0.693147181F +
         x * polynomial(x, 1, -0.500002088F, 0.33331006F, -0.249768072F, 0.20081233F, -0.173557047F,
                        0.1431371F, -0.0690008391F);
}

GRADPLAN_INLINE Real quick_exponential(Real a) {
  const Real x = smaller(larger(a, splat(-110)), splat(110));
  const Real doublings = round_even(x * 1.44269504F);
  const Real rest = x - doublings * 0.693147182F + doublings * 1.90465421e-9F;
  Real result = polynomial(rest, 1, 0.999999707F, 0.499991493F, 0.166676366F, 0.0418979666F, 0.00829030359F);
  asm("vscalefps %2, %1, %0" : "=v"(result) : "v"(result), "v"(doublings));
  return result;
}

#endif

// clang-format off
#if defined(GRADPLAN_QUICK_POWERS) && defined(GRADPLAN_TRAINING)
GRADPLAN_INLINE Real exponential(Real a) { return quick_exponential(a); }
GRADPLAN_INLINE Real logarithm(Real a) { return quick_logarithm(a); }
#else
GRADPLAN_MATHS(exponential, exp)
GRADPLAN_MATHS(logarithm, log)
#endif

#ifdef GRADPLAN_QUICK_POWERS
GRADPLAN_INLINE Real noise_logarithm(Real a) { return quick_logarithm(a); }
#else
GRADPLAN_INLINE Real noise_logarithm(Real a) { return logarithm(a); }
#endif

#ifdef GRADPLAN_QUICK_ANGLES
GRADPLAN_INLINE Real noise_sine(Real a) { return Angle(a).sine(); }
GRADPLAN_INLINE Real noise_cosine(Real a) { return Angle(a).cosine(); }
#else
GRADPLAN_INLINE Real noise_sine(Real a) { return sine(a); }
GRADPLAN_INLINE Real noise_cosine(Real a) { return cosine(a); }
#endif
// clang-format on

} // namespace gradplan::kernel
