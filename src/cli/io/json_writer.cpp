#include "io/json_writer.hpp"

#include "io/output.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace gradplan::cli {
namespace {

constexpr std::size_t block_bytes = 65536;

bool is_plain(unsigned char c) {
  return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

} // namespace

std::string exact_real(double value) {
  std::array<char, 32> digits{};
  std::string number(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
  if (std::isfinite(value) && number.find_first_of(".e") == std::string::npos) {
    number += ".0"; // Keeps it a float for readers that tell floats from integers.
  }
  return number;
}

JsonWriter::JsonWriter() : sink_([](std::string_view text) { print(text); }) {}

JsonWriter& JsonWriter::key(std::string_view name) {
  text(name);
  pending_ += ": ";
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::text(std::string_view value) {
  if (!std::ranges::all_of(value, is_plain)) {
    return token(nlohmann::json(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }
  token("\"");
  pending_.append(value).push_back('"');
  return *this;
}

JsonWriter& JsonWriter::texts(std::span<const std::string> values) {
  begin_array();
  for (const std::string& value : values) {
    text(value);
  }
  return end_array();
}

JsonWriter& JsonWriter::real(double value) {
  return std::isfinite(value) ? token(exact_real(value)) : null();
}

JsonWriter& JsonWriter::integer(std::int64_t value) {
  return token(std::to_string(value));
}

void JsonWriter::finish() {
  pending_ += '\n';
  sink_(pending_);
  pending_.clear();
  needs_comma_ = false;
}

JsonWriter& JsonWriter::token(std::string_view token) {
  if (pending_.size() >= block_bytes) {
    sink_(pending_);
    pending_.clear();
  }
  pending_.append(needs_comma_ ? ", " : "").append(token);
  needs_comma_ = true;
  return *this;
}

JsonWriter& JsonWriter::open(char bracket) {
  token({&bracket, 1});
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::close(char bracket) {
  pending_ += bracket;
  needs_comma_ = true;
  return *this;
}

} // namespace gradplan::cli
