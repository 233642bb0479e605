#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

namespace gradplan::cli {

/// `1 plan`, `2 plans`.
inline std::string counted(std::int64_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

/// A line of a summary, with the text aligned after the label.
inline std::string summary_line(std::string label, std::string_view text) {
  label.resize(std::max<std::size_t>(label.size() + 1, 12), ' ');
  return label.append(text).append("\n");
}

} // namespace gradplan::cli
