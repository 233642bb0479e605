#pragma once

#include "compiler/model/checked_model.hpp"
#include "parser/csv.hpp"

namespace gradplan {

/// What a heading of a series file stands for.
struct Heading {
  std::string text;
  /// A real non-fluent's position.
  std::optional<std::size_t> index = {};
  /// Why it cannot be read, if it looks meant for a fluent. With neither, its column is another program's.
  std::string fault = {};
};

struct SeriesHeader {
  /// Its place among the records.
  std::size_t record = 0;
  char separator = ',';
  std::vector<Heading> headings;
};

/// Whether a column with this heading says when a row is.
bool names_time(std::string_view heading);
/// The row that names the series, below any title. It has no headings if no row looks like one.
SeriesHeader find_series_header(const CheckedModel& model, const std::vector<CsvRecord>& records);

} // namespace gradplan
