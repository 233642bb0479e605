#pragma once

#include <nlohmann/json.hpp>

#include <optional>

namespace gradplan::report {

/// Keeps its keys in order. Objects of fluents, which can be huge, are written by `FluentTable`.
using Json = nlohmann::ordered_json;

/// On one line, with a space after each comma and colon, which scripts match on. An infinity or a NaN becomes
/// null, and a byte that is not UTF-8 becomes U+FFFD.
inline std::string json_text(const Json& value) {
  // With no indent, the library breaks the line after each comma, and never inside a string.
  std::string text = value.dump(0, ' ', false, Json::error_handler_t::replace);
  for (std::size_t at = 0; (at = text.find(",\n", at)) != std::string::npos;) {
    text[++at] = ' ';
  }
  std::erase(text, '\n');
  return text;
}

template <typename Value> Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

} // namespace gradplan::report
