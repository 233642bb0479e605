#pragma once

#include "kernel/maths.hpp"
#include "kernel/network_arguments.hpp"

namespace gradplan::kernel {

/// In f32 on the CPU, nine terms of Lambert's continued fraction, which reach 1 where tanh is within 7e-6 of
/// it.
GRADPLAN_INLINE Real quick_tanh(Real a) {
  if constexpr (sizeof(Scalar) == sizeof(double)) {
    return hyperbolic_tangent(a);
  }
#ifdef __CUDACC_RTC__
  return 1 - __fdividef(2, __expf(2 * a) + 1);
#else
  const Real x = clamp(a, splat(-6.25), splat(6.25));
  const Real s = x * x;
  return x * (splat(34459425) + s * (splat(4729725) + s * (splat(135135) + s * (splat(990) + s)))) /
         (splat(34459425) + s * (splat(16216200) + s * (splat(945945) + s * (splat(13860) + s * splat(45)))));
#endif
}

/// Each keeps zero at zero, and so the padding.
GRADPLAN_INLINE Real activate(Nonlinearity activation, Real x) {
  switch (activation) {
  case Nonlinearity::Tanh: return quick_tanh(x);
  case Nonlinearity::Relu: return larger(x, splat(0));
  default: return select(splat(0) < x, x, exponential(clamp(x, splat(-80), splat(0))) - splat(1));
  }
}

/// The slope of what made a layer's input `y`: the clamp, or the activation.
GRADPLAN_INLINE Real input_slope(Nonlinearity activation, int layer, Real y) {
  if (layer == 0) {
    return as_real(absolute(y) < splat(kInputLimit));
  }
  switch (activation) {
  case Nonlinearity::Tanh: return splat(1) - y * y;
  case Nonlinearity::Relu: return as_real(splat(0) < y);
  default: return smaller(y, splat(0)) + splat(1);
  }
}

} // namespace gradplan::kernel
