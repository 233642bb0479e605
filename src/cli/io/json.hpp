#pragma once

#include "io/output.hpp"

#include <nlohmann/json.hpp>

#include <optional>

namespace gradplan::cli {

/// Keeps its keys in order. Objects of fluents, which can be huge, are written by `FluentTable`.
using Json = nlohmann::ordered_json;

/// On one line. An infinity or a NaN becomes null, and a byte that is not UTF-8 becomes U+FFFD.
inline std::string json_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

inline void print_json(const Json& document) {
  print(json_text(document) + '\n');
}

template <typename Value> Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

} // namespace gradplan::cli
