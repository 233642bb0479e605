#pragma once

// The array of a model's series. Each column has a header, and its values follow the last header.

namespace gradplan::kernel {

/// A column's first and last clock, and the place that its value for clock 0 has, or would have.
enum SeriesHeader : int { FirstClock, LastClock, ValueBase, kSeriesHeader };

/// A series holds its first value before it starts, and its last after it ends.
template <class Number> Number series_value(const Number* array, Number clock, Number column) {
  const Number* header = array + kSeriesHeader * static_cast<long>(column);
  const Number late = clock > header[FirstClock] ? clock : header[FirstClock];
  return array[static_cast<long>(header[ValueBase] + (late < header[LastClock] ? late : header[LastClock]))];
}

} // namespace gradplan::kernel
