#pragma once

#include "kernel/special.hpp"

// The round kernel is compiled while the user waits, and inlining and unrolling all of it doubles that time.
#ifdef __CUDACC_RTC__
#define GRADPLAN_OUTLINED __noinline__
#define GRADPLAN_ROLLED _Pragma("unroll 1")
#else
#define GRADPLAN_OUTLINED
#define GRADPLAN_ROLLED
#endif

namespace gradplan::kernel {

template <class Number> Number within(Number value, Number lower, Number upper) {
  return value < lower ? lower : (value > upper ? upper : value);
}

/// Random numbers for the search's choices. The sequence is the same with every standard library.
class Random {
public:
  explicit Random(unsigned long long seed) : stream_(special::Substream::seeded(seed)) {}

  double uniform() { return stream_.uniform(); }
  double between(double low, double high) { return low + (high - low) * uniform(); }
  GRADPLAN_OUTLINED double log_between(double low, double high) { return low * pow(high / low, uniform()); }
  GRADPLAN_OUTLINED double normal() { return stream_.normal(); }
  bool chance(double probability) { return uniform() < probability; }
  int below(int count) { return static_cast<int>(uniform() * count); }
  /// For another stream.
  unsigned long long seed() { return static_cast<unsigned long long>(uniform() * 0x1p52); }

private:
  special::Substream stream_;
};

} // namespace gradplan::kernel
