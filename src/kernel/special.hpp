#pragma once

// Functions that work on one double at a time, shared by kernels and the host.

#if !defined(GRADPLAN_GENERATED)
#include <cmath>
#elif !defined(__CUDACC_RTC__)
// Declared here because <cmath> would take longer to read than the kernel takes to compile.
extern "C" double exp(double), log(double), sqrt(double), floor(double), cos(double), tan(double);
extern "C" double tgamma(double), lgamma_r(double, int*);
#endif

namespace gradplan::kernel::special {

constexpr double kPi = 3.14159265358979323846;

inline double log_gamma(double x) {
#ifdef __CUDACC_RTC__
  return lgamma(x);
#else
  int sign = 0; // lgamma itself writes a global.
  return lgamma_r(x, &sign);
#endif
}

inline double digamma(double x) {
  double sum = 0;
  if (x < 0) {
    sum = -kPi / tan(kPi * x);
    x = 1 - x;
  }
  while (x < 10) {
    sum -= 1 / x;
    x += 1;
  }
  const double r = 1 / (x * x);
  return sum + log(x) - 0.5 / x - r * (1.0 / 12 - r * (1.0 / 120 - r * (1.0 / 252 - r / 240)));
}

/// As many more variates as a rejection sampler needs, all fixed by one uniform variate (SplitMix64).
class Substream {
public:
  explicit Substream(double uniform) : state_(static_cast<unsigned long long>(uniform * 0x1p23)) {}

  static Substream seeded(unsigned long long seed) {
    Substream stream(0);
    stream.state_ = seed * 0xD1342543DE82EF95ULL;
    return stream;
  }

  double uniform() {
    unsigned long long z = state_ += 0x9E3779B97F4A7C15ULL;
    z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9ULL;
    z = (z ^ (z >> 27U)) * 0x94D049BB133111EBULL;
    return (static_cast<double>((z ^ (z >> 31U)) >> 12U) + 0.5) * 0x1p-52;
  }

  double normal() {
    const double radius = sqrt(-2 * log(uniform()));
    return radius * cos(2 * kPi * uniform());
  }

private:
  unsigned long long state_;
};

/// Marsaglia and Tsang's method, for a shape of at least 1. The bound on tries is for a NaN shape.
inline double gamma_draw(double shape, double uniform) {
  Substream stream(uniform);
  const double d = shape - 1.0 / 3;
  for (int tries = 0; tries < 64; ++tries) {
    const double x = stream.normal();
    const double root = 1 + x / sqrt(9 * d);
    const double v = root * root * root;
    if (v > 0 && log(stream.uniform()) < 0.5 * x * x + d * (1 - v + log(v))) {
      return d * v;
    }
  }
  return shape;
}

/// Above this variance a count is drawn from the normal that it tends to.
constexpr double kLargestInverted = 1e6;

/// Inversion outwards from the mode, so that the work grows with the standard deviation only.
/// `ratio(k)` is P(k + 1) / P(k).
template <class Ratio> double invert_from_mode(double mode, double mass, double uniform, Ratio ratio) {
  double low = mode;
  double high = mode;
  double low_mass = mass;
  double high_mass = mass;
  uniform -= mass;
  while (uniform > 0 && low_mass + high_mass > 1e-18) {
    high_mass *= ratio(high);
    high += 1;
    uniform -= high_mass;
    if (uniform <= 0) {
      return high;
    }
    low -= 1;
    low_mass = low < 0 ? 0 : low_mass / ratio(low);
    uniform -= low_mass;
    if (uniform <= 0) {
      return low;
    }
  }
  return mode;
}

inline double poisson_draw(double rate, double uniform) {
  if (!(rate > 0)) {
    return 0;
  }
  if (rate > kLargestInverted) {
    return floor(rate + sqrt(rate) * Substream(uniform).normal() + 0.5);
  }
  const double mode = floor(rate);
  const double mass = exp(mode == 0 ? -rate : mode * log(rate) - rate - log_gamma(mode + 1));
  return invert_from_mode(mode, mass, uniform, [=](double k) { return rate / (k + 1); });
}

inline double binomial_draw(double trials, double p, double uniform) {
  const double n = floor(trials + 0.5);
  if (!(n > 0) || !(p > 0) || p >= 1) {
    return n > 0 && p >= 1 ? n : 0;
  }
  if (n * p * (1 - p) > kLargestInverted) {
    return floor(n * p + sqrt(n * p * (1 - p)) * Substream(uniform).normal() + 0.5);
  }
  const double mode = floor((n + 1) * p);
  const double ways = log_gamma(n + 1) - log_gamma(mode + 1) - log_gamma(n - mode + 1);
  const double mass = exp(ways + mode * log(p) + (n - mode) * log(1 - p));
  return invert_from_mode(mode, mass, uniform, [=](double k) { return (n - k) / (k + 1) * p / (1 - p); });
}

} // namespace gradplan::kernel::special
