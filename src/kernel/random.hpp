#pragma once

#include "kernel/special.hpp"

namespace gradplan::kernel {

/// Random numbers for the search's choices. The sequence is the same with every standard library.
class Random {
public:
  explicit Random(unsigned long long seed) : stream_(special::Substream::seeded(seed)) {}

  double uniform() { return stream_.uniform(); }
  double between(double low, double high) { return low + (high - low) * uniform(); }
  double log_between(double low, double high) { return low * pow(high / low, uniform()); }
  double normal() { return stream_.normal(); }
  bool chance(double probability) { return uniform() < probability; }
  int below(int count) { return static_cast<int>(uniform() * count); }
  /// For another stream.
  unsigned long long seed() { return static_cast<unsigned long long>(uniform() * 0x1p52); }

private:
  special::Substream stream_;
};

} // namespace gradplan::kernel
