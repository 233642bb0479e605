#pragma once

namespace gradplan::kernel {

#ifdef __CUDACC_RTC__
inline double worst() {
  return __longlong_as_double(0x7FF0000000000000LL);
}
#else
constexpr double worst() {
  return __builtin_huge_val();
}
#endif

/// How a plan or a network does in the exact model.
struct Score {
  /// The mean amounts by which preconditions and invariants are missed.
  double illegal = worst();
  double broken = worst();
  /// The objective, and what a risk objective measures returns against.
  double value = -worst();
  double level = 0;
  /// The standard deviation of the return.
  double spread = 0;

  [[nodiscard]] bool is_feasible() const { return illegal == 0 && broken == 0; }
  [[nodiscard]] bool is_number() const { return value > -worst(); }
  /// Constraints come first.
  [[nodiscard]] bool beats(const Score& other) const {
    if (illegal != other.illegal) {
      return illegal < other.illegal;
    }
    return broken != other.broken ? broken < other.broken : value > other.value;
  }
};

} // namespace gradplan::kernel
