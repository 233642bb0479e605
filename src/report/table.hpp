#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gradplan::report {

using Row = std::vector<std::string>;

/// Aligns the columns, after a blank line. A table with nothing under its heading is left out.
std::string table(const std::vector<Row>& rows);

/// Three digits in s, ms or us; a dash for none.
std::string duration(std::optional<double> seconds);

} // namespace gradplan::report
