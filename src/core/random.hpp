#pragma once

#include "kernel/special.hpp"

#include <cmath>
#include <cstdint>

namespace gradplan {

/// The host's random numbers. Its sequence is the same with every standard library.
class Random {
public:
  explicit Random(std::uint64_t seed) : stream_(kernel::special::Substream::seeded(seed)) {}

  double uniform() { return stream_.uniform(); }
  double between(double low, double high) { return low + (high - low) * uniform(); }
  double log_between(double low, double high) { return low * std::pow(high / low, uniform()); }
  double normal() { return stream_.normal(); }
  bool chance(double probability) { return uniform() < probability; }
  int below(int count) { return static_cast<int>(uniform() * count); }

private:
  kernel::special::Substream stream_;
};

} // namespace gradplan
