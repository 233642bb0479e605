#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

namespace gradplan::bench {

/// Times single calls, and prints how the times are spread.
class Latencies {
public:
  explicit Latencies(std::size_t calls) { microseconds_.reserve(calls); }

  template <class Call> void time(const Call& call) {
    const auto start = std::chrono::steady_clock::now();
    call();
    microseconds_.push_back(
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
  }

  void print(const char* what) {
    std::ranges::sort(microseconds_);
    const auto at = [&](double share) { return microseconds_[share * (microseconds_.size() - 1)]; };
    std::printf("%zu %s: median %.2f us, 99th percentile %.2f us, slowest %.2f us\n", microseconds_.size(),
                what, at(0.5), at(0.99), at(1));
  }

private:
  std::vector<double> microseconds_;
};

} // namespace gradplan::bench
