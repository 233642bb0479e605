#pragma once

#include <streambuf>
#include <string>
#include <string_view>

namespace gradplan::cli {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// Gives the JSON parser text without a copy, and tells how much of it has been read.
class TextSource : public std::streambuf {
public:
  explicit TextSource(std::string_view text) {
    char* begin = const_cast<char*>(text.data());
    setg(begin, begin, begin + text.size());
  }
  [[nodiscard]] std::size_t position() const { return gptr() - eback(); }
};

/// As much of the user's text as a message should quote.
inline std::string shortened(std::string_view text) {
  constexpr std::size_t longest_quote = 80;
  return std::string(text.substr(0, longest_quote)) + (text.size() > longest_quote ? "..." : "");
}

/// The JSON library's code and position come before the cause, and the text last read after it.
inline std::string invalid_json(std::string_view message) {
  const std::size_t dash = message.find(" - ");
  message.remove_prefix(dash == std::string_view::npos ? message.find("] ") + 2 : dash + 3);
  return "invalid JSON: " + shortened(message.substr(0, message.find("; last read")));
}

} // namespace gradplan::cli
