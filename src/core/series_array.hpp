#pragma once

#include "kernel/series.hpp"

#include <vector>

namespace gradplan {

/// What step programs look their series up in; see kernel/series.hpp.
struct SeriesArray {
  std::vector<double> values;
  /// Changes whenever they do, and is never 0.
  unsigned version = 1;

  [[nodiscard]] double at(double clock, double column) const {
    return kernel::series_value(values.data(), clock, column);
  }
};

} // namespace gradplan
