#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace gradplan::cli {

/// The shortest digits that read back exactly, in any locale.
std::string exact_real(double value);

/// Streams one JSON document. nlohmann::json can only write a whole tree, which for a large trajectory
/// takes 15 times the memory and 5 times the time (docs/performance.md).
class JsonWriter {
public:
  using Sink = std::function<void(std::string_view)>;

  /// To stdout.
  JsonWriter();
  explicit JsonWriter(Sink sink) : sink_(std::move(sink)) {}

  JsonWriter& begin_object() { return open('{'); }
  JsonWriter& end_object() { return close('}'); }
  JsonWriter& begin_array() { return open('['); }
  JsonWriter& end_array() { return close(']'); }
  JsonWriter& key(std::string_view name);

  JsonWriter& text(std::string_view value);
  JsonWriter& texts(std::span<const std::string> values);
  /// Null for an infinity or a NaN.
  JsonWriter& real(double value);
  JsonWriter& integer(std::int64_t value);
  JsonWriter& boolean(bool value) { return token(value ? "true" : "false"); }
  JsonWriter& null() { return token("null"); }

  /// Ends the line and writes out what is left.
  void finish();

private:
  JsonWriter& token(std::string_view token);
  JsonWriter& open(char bracket);
  JsonWriter& close(char bracket);

  Sink sink_;
  std::string pending_;
  bool needs_comma_ = false;
};

} // namespace gradplan::cli
