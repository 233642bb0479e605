#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gradplan {

/// One row of a spreadsheet, which a quoted cell may spread over several lines.
struct CsvRecord {
  /// Where it begins, from 1.
  int line = 0;
  std::string_view text;
};

std::vector<CsvRecord> split_records(std::string_view text);
/// Without quotes, and without the spaces around them.
std::vector<std::string> split_cells(std::string_view record, char separator);

/// The decimal mark of a number, if it can be read with only one of `.` and `,`, or else 0.
char evident_decimal_mark(std::string_view cell);
/// A finite number with this decimal mark, whose thousands may be grouped.
std::optional<double> parse_spreadsheet_number(std::string_view cell, char decimal_mark);
/// The seconds since 1970 of a date, with or without a time, whose order of day and month is clear.
std::optional<std::int64_t> parse_spreadsheet_time(const std::string& cell);

} // namespace gradplan
