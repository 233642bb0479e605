#include "report/table.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gradplan::report {

std::string table(const std::vector<Row>& rows) {
  if (rows.size() < 2) {
    return "";
  }
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::string text = "\n";
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      text += row[column] + std::string(widths[column] + 2 - row[column].size(), ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
  }
  return text;
}

std::string duration(std::optional<double> seconds) {
  if (!seconds) {
    return "-";
  }
  if (*seconds >= 0.9995) {
    return fmt::format("{:.2f} s", *seconds);
  }
  return *seconds >= 0.9995e-3 ? fmt::format("{:.3g} ms", *seconds * 1e3)
                               : fmt::format("{:.3g} us", *seconds * 1e6);
}

} // namespace gradplan::report
