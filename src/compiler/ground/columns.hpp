#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace gradplan {

/// Numbered columns with a value in each lane. A lane is a step of the horizon, a sample or a candidate.
class Columns {
public:
  Columns() = default;
  Columns(std::size_t count, int lanes, double value = 0)
      // A multiple of a large power of two would put all columns in the same few lines of the cache.
      : stride_(lanes | 1), values_(count * stride_, value) {}

  double* operator[](std::size_t column) { return values_.data() + column * stride_; }
  const double* operator[](std::size_t column) const { return values_.data() + column * stride_; }
  [[nodiscard]] std::size_t stride() const { return stride_; }
  [[nodiscard]] std::span<double> all() { return values_; }

private:
  std::size_t stride_ = 0;
  std::vector<double> values_;
};

} // namespace gradplan
