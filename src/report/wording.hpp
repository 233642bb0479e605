#pragma once

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <string>
#include <string_view>

namespace gradplan::report {

/// The user's text with its control characters replaced, so that it cannot drive a terminal.
inline std::string printable(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(
      safe, [](unsigned char c) { return std::iscntrl(c) != 0 && c != '\n' && c != '\t'; }, '?');
  return safe;
}

/// `1 plan`, `2 plans`.
inline std::string counted(std::int64_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

/// A line of a summary, with the text aligned after the label.
inline std::string summary_line(std::string label, std::string_view text) {
  label.resize(std::max<std::size_t>(label.size() + 1, 12), ' ');
  return label.append(text).append("\n");
}

} // namespace gradplan::report
