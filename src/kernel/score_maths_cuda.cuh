#pragma once

// Functions that are as exact as f32 allows, with no branch. Each of CUDA's own has one for its rare cases,
// so a step's independent calls could not overlap. Included by scalar_maths.hpp.

namespace gradplan::kernel {

/// One Newton step after the quick quotient, since a score must see floor(6 / 3) as 2.
GRADPLAN_INLINE float divide(float a, float b) {
  const float rough = a / b;
  const float refined = fmaf(fmaf(-b, rough, a), __fdividef(1, b), rough);
  return isfinite(refined) && rough != 0 ? refined : rough;
}

GRADPLAN_INLINE float square_root(float a) {
  const float inverse = rsqrtf(a);
  const float rough = a * inverse;
  const float refined = fmaf(fmaf(-rough, rough, a), 0.5F * inverse, rough);
  return a > 0 && isfinite(a) ? refined : (a < 0 ? inverse : a);
}

/// An angle as whole quarter turns and a rest. Past a million it loses less than the angle's own rounding
/// has.
struct QuarterTurns {
  int turns;
  float rest_sine;
  float rest_cosine;

  GRADPLAN_INLINE explicit QuarterTurns(float angle) {
    const float nearest = rintf(angle * 0.636619772F);
    // Half of pi, in three parts.
    float x =
        fmaf(nearest, 1.71512451e-15F, fmaf(nearest, 4.37113883e-8F, fmaf(nearest, -1.57079637F, angle)));
    x = fabsf(x) > 1 ? copysignf(1, x) : x;
    turns = static_cast<int>(nearest);
    const float y = x * x;
    rest_sine = fmaf(x * y, -1.0F / 6 + y * (1.0F / 120 + y * (-1.0F / 5040 + y * (1.0F / 362880))), x);
    rest_cosine =
        1 + y * (-0.5F + y * (1.0F / 24 + y * (-1.0F / 720 + y * (1.0F / 40320 - y * (1.0F / 3628800)))));
  }

  /// Of the angle with so many more quarter turns.
  [[nodiscard]] GRADPLAN_INLINE float sine(unsigned more) const {
    const unsigned all = turns + more;
    const float value = (all & 1U) != 0 ? rest_cosine : rest_sine;
    return (all & 2U) != 0 ? -value : value;
  }
};

// clang-format off
GRADPLAN_INLINE float sine(float a) { return QuarterTurns(a).sine(0); }
GRADPLAN_INLINE float cosine(float a) { return QuarterTurns(a).sine(1); }
GRADPLAN_INLINE float tangent(float a) { return divide(sine(a), cosine(a)); }
// clang-format on

} // namespace gradplan::kernel
