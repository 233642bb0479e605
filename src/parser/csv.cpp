#include "parser/csv.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/tokenizer.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ctime>

namespace gradplan {
namespace {

bool is_decimal_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

/// Whether the whole part of a number, such as `-12,345`, has `mark` before each three digits.
bool groups_thousands(std::string_view whole, char mark) {
  whole.remove_prefix(whole.starts_with('-') ? 1 : 0);
  for (std::size_t at = 0; at < whole.size(); ++at) {
    if ((whole.size() - at) % 4 == 0 ? whole[at] != mark : !is_decimal_digit(whole[at])) {
      return false;
    }
  }
  return whole.size() % 4 != 0 && !whole.starts_with('0');
}

} // namespace

std::vector<CsvRecord> split_records(std::string_view text) {
  std::vector<CsvRecord> records;
  for (int line = 1; !text.empty();) {
    const std::size_t first_end = std::min(text.find('\n'), text.size());
    std::size_t end = 0;
    bool is_quoted = false;
    for (; end < text.size() && (is_quoted || text[end] != '\n'); ++end) {
      // An inch mark in a title opens no cell.
      const bool opens =
          end == 0 || std::string_view(",;\t\" ").find(text[end - 1]) != std::string_view::npos;
      is_quoted = text[end] == '"' ? !is_quoted && opens : is_quoted;
    }
    records.push_back({line, text.substr(0, is_quoted ? first_end : end)});
    line += 1 + static_cast<int>(std::ranges::count(records.back().text, '\n'));
    text.remove_prefix(std::min(records.back().text.size() + 1, text.size()));
  }
  return records;
}

std::vector<std::string> split_cells(std::string_view record, char separator) {
  using Separator = boost::escaped_list_separator<char>;
  const boost::tokenizer<Separator, std::string_view::const_iterator> tokens(
      record.begin(), record.end(), Separator("", std::string(1, separator), "\""));
  std::vector<std::string> cells(tokens.begin(), tokens.end());
  for (std::string& cell : cells) {
    for (const char* no_break_space : {"\u00A0", "\u202F"}) {
      boost::replace_all(cell, no_break_space, " ");
    }
    boost::trim(cell, std::locale::classic());
  }
  return cells;
}

char evident_decimal_mark(std::string_view cell) {
  const bool has_point = parse_spreadsheet_number(cell, '.').has_value();
  if (has_point == parse_spreadsheet_number(cell, ',').has_value()) {
    return 0;
  }
  return has_point ? '.' : ',';
}

std::optional<double> parse_spreadsheet_number(std::string_view cell, char decimal_mark) {
  std::string text(cell.substr(cell.starts_with('+') && !cell.starts_with("+-") ? 1 : 0));
  boost::replace_first(text, "\u2212", "-");
  const std::string whole = text.substr(0, text.find(decimal_mark));
  for (const char mark : {decimal_mark == '.' ? ',' : '.', ' ', '\''}) {
    if (text.find(mark) != std::string::npos) {
      if (!groups_thousands(whole, mark) || text.find(mark, whole.size()) != std::string::npos) {
        return std::nullopt;
      }
      std::erase(text, mark);
      break;
    }
  }
  std::ranges::replace(text, decimal_mark, '.');
  double value = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  return failure == std::errc() && end == text.data() + text.size() && std::isfinite(value)
             ? std::optional(value)
             : std::nullopt;
}

std::optional<std::int64_t> parse_spreadsheet_time(const std::string& cell) {
  for (const std::string date : {"%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y"}) {
    for (const char* time : {"", " %R", " %T", " %R%z", " %T%z", "T%R", "T%T", "T%R%z", "T%T%z"}) {
      std::tm parts{};
      if (const char* end = strptime(cell.c_str(), (date + time).c_str(), &parts);
          end != nullptr && *end == 0) {
        const std::int64_t zone = parts.tm_gmtoff;
        return timegm(&parts) - zone;
      }
    }
  }
  return std::nullopt;
}

} // namespace gradplan
