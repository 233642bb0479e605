#include "compiler/model/series_table.hpp"

#include "core/map_to_vector.hpp"
#include "parser/limits.hpp"

#include <gradplan/error.hpp>

#include <algorithm>
#include <utility>

namespace gradplan {

SeriesTable::SeriesTable(const std::vector<NonFluentSeries>& series)
    : columns_(map_to_vector(
          series, [](const NonFluentSeries& each) { return Column{each.index, each.first_step}; })) {
  grow(map_to_vector(series, [](const NonFluentSeries& each) { return each.values.size() + 1; }));
  for (int column = 0; column < columns(); ++column) {
    set(column, series[column].first_step, series[column].values);
    columns_[column].is_endless = series[column].is_endless;
  }
}

int SeriesTable::first_column(std::size_t index) const {
  return static_cast<int>(std::ranges::lower_bound(columns_, index, {}, &Column::index) - columns_.begin());
}

int SeriesTable::column(std::size_t index) const {
  const int first = first_column(index);
  return first < columns() && columns_[first].index == index ? first : -1;
}

std::optional<std::int64_t> SeriesTable::end(int column) const {
  const Column& own = columns_[column];
  return own.is_endless ? std::nullopt : std::optional(std::int64_t{own.first_step} + own.length);
}

std::vector<NonFluentSeries> SeriesTable::series() const {
  return map_to_vector(columns_, [&](const Column& column) {
    const auto first = array_.values.begin() + column.offset;
    return NonFluentSeries{
        column.index, {first, first + column.length}, column.first_step, column.is_endless};
  });
}

void SeriesTable::grow(const std::vector<std::size_t>& rooms) {
  std::vector<Column> moved = columns_;
  std::vector<double> values(kernel::kSeriesHeader * columns_.size());
  for (std::size_t i = 0; i < moved.size(); ++i) {
    const std::size_t end = values.size() + std::max<std::size_t>(rooms[i], moved[i].room);
    if (end > limits::series_values) {
      throw Error(Error::Kind::Resource,
                  "the series are past the limit of " + std::to_string(limits::series_values) + " values");
    }
    moved[i].offset = static_cast<int>(values.size());
    moved[i].room = static_cast<int>(end - values.size());
    values.resize(end);
    std::copy_n(array_.values.begin() + columns_[i].offset, moved[i].length,
                values.begin() + moved[i].offset);
  }
  columns_ = std::move(moved);
  array_.values = std::move(values);
  for (int column = 0; column < columns(); ++column) {
    write_header(column);
  }
}

void SeriesTable::reserve(int steps) {
  const std::size_t spare = (limits::series_values - array_.values.size()) / 2 / columns_.size();
  grow(std::vector(columns_.size(), std::min<std::size_t>(steps + 1, spare)));
}

void SeriesTable::write_header(int column) {
  const Column& own = columns_[column];
  // Beyond this, an end is out of every clock's reach.
  constexpr double kFar = limits::series_values;
  const double first = std::clamp(clock(own.first_step), -kFar - own.length, kFar);
  double* header = &array_.values[std::size_t{kernel::kSeriesHeader} * column];
  header[kernel::FirstClock] = first;
  header[kernel::LastClock] = first + std::max(own.length - 1, 0);
  header[kernel::ValueBase] = own.offset - first;
  array_.version += array_.version + 1 == 0 ? 2 : 1;
}

void SeriesTable::set(int column, int step, std::span<const double> values) {
  if (std::ssize(values) >= columns_[column].room) {
    std::vector<std::size_t> rooms(columns_.size());
    rooms[column] = values.size() + 1;
    grow(rooms);
  }
  Column& own = columns_[column];
  const auto data = array_.values.begin() + own.offset;
  std::int64_t kept = own.length > 0 ? std::max(step - own.first_step, 0) : 0;
  if (kept + std::ssize(values) > own.room) {
    // A POMDP's belief still has to take the step before.
    data[0] = data[std::min<std::int64_t>(kept, own.length) - 1];
    kept = 1;
  } else if (kept > own.length) {
    std::fill(data + own.length, data + kept, data[own.length - 1]);
  }
  std::ranges::copy(values, data + kept);
  own.first_step = static_cast<int>(step - kept);
  own.length = static_cast<int>(kept + std::ssize(values));
  own.is_endless = false;
  write_header(column);
}

void SeriesTable::set_constant(int column, double value) {
  set(column, 0, std::span(&value, 1));
  columns_[column].is_endless = true;
}

void SeriesTable::set_origin(int step) {
  if (std::exchange(origin_, step) != step) {
    for (int column = 0; column < columns(); ++column) {
      write_header(column);
    }
  }
}

} // namespace gradplan
