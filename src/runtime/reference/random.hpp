#pragma once

#include <cstdint>
#include <span>

namespace gradplan::reference {

/// The interpreter's own noise. The standard library's distributions differ between vendors, so a
/// seed would not give the same episode everywhere. Parameters are taken to be in range.
class Random {
public:
  /// Seeds that are close give unrelated streams.
  explicit Random(std::uint64_t seed = 0) : state_(mix(seed)) {}

  std::uint64_t bits() { return mix(state_ += 0x9E3779B97F4A7C15U); }
  /// Strictly between 0 and 1.
  double uniform() { return (static_cast<double>(bits() >> 12U) + 0.5) * 0x1p-52; }
  double exponential();
  double normal();
  double student(double degrees);
  /// With scale 1.
  double gamma(double shape);
  /// The logarithm of a gamma variate, which at small shapes would itself round to 0.
  double log_gamma(double shape);
  double beta(double a, double b);
  double binomial(double trials, double probability);
  double poisson(double rate);
  /// An index, with a chance in proportion to its weight. `total` is their sum.
  int pick(std::span<const double> weights, double total);

private:
  /// SplitMix64's output function.
  static constexpr std::uint64_t mix(std::uint64_t x) {
    x = (x ^ (x >> 30U)) * 0xBF58476D1CE4E5B9U;
    x = (x ^ (x >> 27U)) * 0x94D049BB133111EBU;
    return x ^ (x >> 31U);
  }

  std::uint64_t state_;
};

} // namespace gradplan::reference
