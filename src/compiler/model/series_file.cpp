#include "compiler/model/series_file.hpp"

#include "compiler/model/series_header.hpp"
#include "parser/decode.hpp"
#include "parser/diagnostics.hpp"

#include <gradplan/error.hpp>

#include <boost/algorithm/string/predicate.hpp>

#include <algorithm>
#include <map>
#include <utility>

namespace gradplan {
namespace {

class SeriesReader {
public:
  SeriesReader(const CheckedModel& model, const Source& file,
               std::function<void(const std::string&)> on_warning)
      : name_(file.name), on_warning_(std::move(on_warning)), text_(decode(file.text)),
        records_(split_records(text_)), header_(find_series_header(model, records_)) {
    if (header_.headings.empty()) {
      std::string example;
      for (FluentId id = 0; id < std::ssize(model.fluents) && example.empty(); ++id) {
        const Fluent& fluent = model.fluents[id];
        if (fluent.role == Role::NonFluent && fluent.type.kind == ValueKind::Real && fluent.size > 0) {
          example = ", such as " + ticked(model.ground_name(id, 0));
        }
      }
      const std::string first = records_.empty() ? "" : "; the file begins with " + ticked(records_[0].text);
      throw Error(Error::Kind::Input,
                  name_ + ":1:1: error: no row has the name of a real non-fluent" + example + first);
    }
  }

  std::vector<NonFluentSeries> read() {
    read_rows();
    choose_columns();
    choose_decimal_mark();
    if (empty_line_ > 0 && !has_times_) {
      warn(empty_line_, columns_.begin()->second, "this row is empty, so it is not counted as a step");
    }
    std::vector<NonFluentSeries> series;
    series.reserve(columns_.size());
    for (const auto& [index, column] : columns_) {
      series.push_back({index, read_column(column)});
    }
    return series;
  }

private:
  struct Row {
    int line = 0;
    /// One for each heading.
    std::vector<std::string> cells;
  };

  [[nodiscard]] int header_line() const { return records_[header_.record].line; }

  /// The column is the spreadsheet's, and not a count of characters.
  [[nodiscard]] std::string message(int line, std::size_t column, const char* kind,
                                    const std::string& cause) const {
    const bool is_named = column < header_.headings.size() && !header_.headings[column].text.empty();
    return name_ + ':' + std::to_string(line) + ':' + std::to_string(column + 1) + ": " + kind + ": row " +
           std::to_string(line) + ", column " +
           (is_named ? ticked(header_.headings[column].text) : std::to_string(column + 1)) + ": " + cause;
  }

  [[noreturn]] void fail(int line, std::size_t column, const std::string& cause) const {
    throw Error(Error::Kind::Input, message(line, column, "error", cause));
  }

  void warn(int line, std::size_t column, const std::string& cause) const {
    if (on_warning_) {
      on_warning_(message(line, column, "warning", cause));
    }
  }

  void read_rows() {
    const std::size_t width = header_.headings.size();
    int last_empty = 0;
    for (const CsvRecord& record : std::span(records_).subspan(header_.record + 1)) {
      if (record.text.find_first_not_of(" \t,;\"") == std::string_view::npos) {
        last_empty = rows_.empty() ? 0 : record.line;
        continue;
      }
      if (record.text.starts_with("# ")) { // A comment, which an error such as #N/A is not.
        continue;
      }
      empty_line_ = empty_line_ > 0 ? empty_line_ : last_empty;
      std::vector<std::string> cells = split_cells(record.text, header_.separator);
      for (std::size_t column = width; column < cells.size(); ++column) {
        if (!cells[column].empty()) {
          fail(record.line, column,
               std::string("this cell has no heading") +
                   (header_.separator == ',' ? "; decimal commas need quotes, or semicolons between the cells"
                                             : ""));
        }
      }
      cells.resize(width);
      rows_.push_back({record.line, std::move(cells)});
    }
  }

  static bool has_digit(const std::string& cell) {
    return cell.find_first_of("0123456789") != std::string::npos;
  }

  static bool is_timestamp(const std::string& cell) {
    return has_digit(cell) &&
           (cell.find(':') != std::string::npos ||
            std::ranges::count_if(cell, [](char x) { return x == '-' || x == '/' || x == '.'; }) > 1);
  }

  /// The rows are the steps whatever this column says, so it must not say otherwise.
  void check_times(std::size_t column) const {
    const bool counts = boost::iequals(header_.headings[column].text, "step");
    constexpr std::int64_t kShortestMonth = 28LL * 24 * 3600;
    std::optional<std::int64_t> first_gap;
    std::optional<std::pair<std::size_t, std::int64_t>> earlier;
    for (std::size_t step = 0; step < rows_.size(); ++step) {
      const auto& [line, cells] = rows_[step];
      const std::string& before = rows_[step - (step > 0 ? 1 : 0)].cells[column];
      const auto is_like_before = is_timestamp(before) ? is_timestamp : has_digit;
      if (has_digit(before) && !cells[column].empty() && !is_like_before(cells[column])) {
        fail(line, column, ticked(cells[column]) + " is no time, so this row is no step");
      }
      if (counts && parse_spreadsheet_number(cells[column], '.') != static_cast<double>(step)) {
        return warn(line, column, "this row is step " + std::to_string(step) + ", since rows count from 0");
      }
      const std::optional<std::int64_t> now = parse_spreadsheet_time(cells[column]);
      const auto last = now ? std::exchange(earlier, {{step, *now}}) : std::nullopt;
      if (!last) {
        continue;
      }
      const std::int64_t gap = (*now - last->second) / static_cast<std::int64_t>(step - last->first);
      first_gap = first_gap.value_or(gap);
      if (gap < 0) {
        return warn(line, column, "the time goes back, but rows are taken in their order");
      }
      // A day may have many rows, if another column has the time of day.
      const bool has_time_of_day = cells[column].find(':') != std::string::npos;
      if (first_gap == 0 ? has_time_of_day : gap != first_gap && first_gap < kShortestMonth) {
        return warn(line, column, "the times are not evenly spaced here, but each row is taken as one step");
      }
    }
  }

  /// A total stands out in a column that numbers or dates the other rows.
  void check_last_row(std::size_t column) const {
    const auto has_number = [&](const Row& row) { return has_digit(row.cells[column]); };
    if (rows_.size() > 2 && !has_number(rows_.back()) &&
        std::all_of(rows_.begin(), rows_.end() - 1, has_number)) {
      fail(rows_.back().line, column, "this row has no time or number, as the others do, so it is no step");
    }
  }

  void choose_columns() {
    for (std::size_t column = 0; column < header_.headings.size(); ++column) {
      const Heading& heading = header_.headings[column];
      const auto is_filled = [&](const Row& row) { return !row.cells[column].empty(); };
      if (heading.index) {
        if (const auto [first, is_new] = columns_.emplace(*heading.index, column); !is_new) {
          fail(header_line(), column, "column " + std::to_string(first->second + 1) + " has this series too");
        }
      } else if (names_time(heading.text) || (!rows_.empty() && is_timestamp(rows_[0].cells[column])) ||
                 (column == 0 && heading.text.empty())) {
        check_times(column);
        check_last_row(column);
        has_times_ |= std::ranges::any_of(rows_, is_filled);
      } else if (!heading.fault.empty()) {
        fail(header_line(), column, heading.fault);
      } else if (!heading.text.empty() || std::ranges::any_of(rows_, is_filled)) {
        if (column == 0) {
          check_last_row(column);
        }
        warn(header_line(), column, "there is no such non-fluent, so this column is not used");
      }
    }
    if (columns_.empty()) {
      fail(header_line(), 0, "no column has the name of a real non-fluent");
    }
  }

  /// One mark holds for the whole file. `1,250` shows none, so another cell or the separator must.
  void choose_decimal_mark() {
    std::optional<std::pair<const Row*, std::size_t>> point;
    std::optional<std::pair<const Row*, std::size_t>> comma;
    for (const Row& row : rows_) {
      for (const auto& [index, column] : columns_) {
        const std::string& cell = row.cells[column];
        if (const char mark = evident_decimal_mark(cell)) {
          decimal_mark_ = mark;
          return;
        }
        if (parse_spreadsheet_number(cell, '.')) {
          point = point || cell.find('.') == std::string::npos ? point : std::pair(&row, column);
          comma = comma || cell.find(',') == std::string::npos ? comma : std::pair(&row, column);
        }
      }
    }
    // Semicolons go with decimal commas, and so with points between thousands.
    const bool has_semicolons = header_.separator == ';' && header_.headings.size() > 1;
    if (const auto unclear = has_semicolons ? point : comma) {
      fail(unclear->first->line, unclear->second,
           std::string(has_semicolons ? "the point in " : "the comma in ") +
               ticked(unclear->first->cells[unclear->second]) + " could mark decimals or thousands");
    }
    decimal_mark_ = comma ? ',' : '.';
  }

  [[nodiscard]] std::vector<double> read_column(std::size_t column) const {
    std::span<const Row> rows = rows_;
    while (!rows.empty() && rows.back().cells[column].empty()) {
      rows = rows.first(rows.size() - 1);
    }
    if (rows.empty()) {
      fail(header_line(), column, "it has no values");
    }
    std::vector<double> values;
    for (const auto& [line, cells] : rows) {
      const std::string& cell = cells[column];
      const std::optional<double> value = parse_spreadsheet_number(cell, decimal_mark_);
      if (!value) {
        fail(line, column,
             cell.empty() ? "the cell is empty, but later ones are not"
             : evident_decimal_mark(cell) != 0
                 ? ticked(cell) + " has another decimal mark than the cells before it"
                 : ticked(cell) + " is not a finite number");
      }
      values.push_back(*value);
    }
    return values;
  }

  std::string name_;
  std::function<void(const std::string&)> on_warning_;
  std::string text_;
  std::vector<CsvRecord> records_;
  SeriesHeader header_;
  std::vector<Row> rows_;
  /// The first empty row between two others, or 0.
  int empty_line_ = 0;
  bool has_times_ = false;
  /// For each non-fluent, its column.
  std::map<std::size_t, std::size_t> columns_;
  char decimal_mark_ = '.';
};

} // namespace

std::vector<NonFluentSeries> read_series_file(const CheckedModel& model, const Source& file,
                                              const std::function<void(const std::string&)>& on_warning) {
  return SeriesReader(model, file, on_warning).read();
}

} // namespace gradplan
