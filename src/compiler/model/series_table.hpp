#pragma once

#include "core/series_array.hpp"

#include <gradplan/model.hpp>

#include <cstdint>

namespace gradplan {

/// The non-fluents that change with the step, a column for each. Programs count steps with a clock, which is
/// 0 at the table's origin, so that it stays exact in f32 however long a loop runs.
class SeriesTable {
public:
  /// In the order of their indices, each with a value.
  explicit SeriesTable(const std::vector<NonFluentSeries>& series);

  [[nodiscard]] int columns() const { return static_cast<int>(columns_.size()); }
  /// A column's place among the non-fluents.
  [[nodiscard]] std::size_t index(int column) const { return columns_[column].index; }
  /// The first column at or after a non-fluent.
  [[nodiscard]] int first_column(std::size_t index) const;
  /// A non-fluent's column, or -1.
  [[nodiscard]] int column(std::size_t index) const;
  [[nodiscard]] double at(int column, int step) const { return array_.at(clock(step), column); }
  /// The first step that a column has no value for. An endless one, such as a constant, has none.
  [[nodiscard]] std::optional<std::int64_t> end(int column) const;
  [[nodiscard]] std::vector<NonFluentSeries> series() const;
  [[nodiscard]] const SeriesArray& array() const { return array_; }
  [[nodiscard]] int origin() const { return origin_; }
  [[nodiscard]] double clock(int step) const { return static_cast<double>(step) - origin_; }

  /// Makes room for so many steps in each column, as far as the limit allows.
  void reserve(int steps);
  /// Replaces a column from `step` on. Earlier values stay while they fit, and the latest always does. It
  /// allocates only if it must make room.
  void set(int column, int step, std::span<const double> values);
  void set_constant(int column, double value);
  void set_origin(int step);

private:
  struct Column {
    std::size_t index = 0;
    int first_step = 0;
    /// Its place in the array, and how much of that it uses.
    int offset = 0;
    int room = 0;
    int length = 0;
    bool is_endless = false;
  };

  /// Lays the array out again, with at least so much room in each column.
  void grow(const std::vector<std::size_t>& rooms);
  void write_header(int column);

  std::vector<Column> columns_;
  SeriesArray array_;
  int origin_ = 0;
};

} // namespace gradplan
