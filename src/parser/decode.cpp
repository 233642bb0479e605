#include "parser/decode.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace gradplan {
namespace {

using namespace std::string_view_literals;

constexpr std::uint32_t replacement_character = 0xFFFD;

struct Encoding {
  std::size_t unit_bytes = 1;
  bool big_endian = false;
};

/// RDDL starts with an ASCII character, so zero bytes give away wide text that has no mark.
Encoding detect(std::string_view bytes) {
  const auto zero = [&](std::size_t i) { return i < bytes.size() && bytes[i] == '\0'; };
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || (!zero(0) && zero(1) && zero(2) && zero(3))) {
    return {.unit_bytes = 4, .big_endian = false};
  }
  if (bytes.starts_with("\0\0\xFE\xFF"sv) || (zero(0) && zero(1) && zero(2) && !zero(3))) {
    return {.unit_bytes = 4, .big_endian = true};
  }
  if (bytes.starts_with("\xFF\xFE") || (!zero(0) && zero(1))) {
    return {.unit_bytes = 2, .big_endian = false};
  }
  if (bytes.starts_with("\xFE\xFF") || (zero(0) && !zero(1))) {
    return {.unit_bytes = 2, .big_endian = true};
  }
  return {};
}

void append_utf8(std::string& text, std::uint32_t code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  const unsigned tail = 1U + static_cast<unsigned>(code >= 0x800) + static_cast<unsigned>(code >= 0x10000);
  text += static_cast<char>((0xFF80U >> tail) | (code >> (6 * tail)));
  for (unsigned i = tail; i-- > 0;) {
    text += static_cast<char>(0x80U | ((code >> (6 * i)) & 0x3FU));
  }
}

std::string from_wide(std::string_view bytes, Encoding encoding) {
  const std::size_t count = bytes.size() / encoding.unit_bytes;
  const auto unit = [&](std::size_t index) {
    std::uint32_t value = 0;
    for (std::size_t i = 0; index < count && i < encoding.unit_bytes; ++i) {
      const std::size_t at = encoding.big_endian ? i : encoding.unit_bytes - 1 - i;
      value = (value << 8U) | static_cast<unsigned char>(bytes[(index * encoding.unit_bytes) + at]);
    }
    return value;
  };
  std::string text;
  for (std::size_t i = 0; i < count; ++i) {
    std::uint32_t code = unit(i);
    if (code >> 10U == 0x36 && unit(i + 1) >> 10U == 0x37) {
      code = 0x10000 + ((code & 0x3FFU) << 10U) + (unit(++i) & 0x3FFU);
    }
    append_utf8(text, code >> 11U == 0x1B || code > 0x10FFFF ? replacement_character : code);
  }
  return text;
}

/// The length of the well-formed multi-byte character that `bytes` starts with, or 0.
std::size_t sequence_length(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes[0]);
  const std::size_t length = 2U + static_cast<unsigned>(lead >= 0xE0) + static_cast<unsigned>(lead >= 0xF0);
  if (lead < 0xC2 || lead > 0xF4 || bytes.size() < length ||
      !std::ranges::all_of(bytes.substr(1, length - 1), continues_character)) {
    return 0;
  }
  const auto second = static_cast<unsigned char>(bytes[1]);
  const bool overlong = (lead == 0xE0 && second < 0xA0) || (lead == 0xF0 && second < 0x90);
  const bool not_a_character = (lead == 0xED && second >= 0xA0) || (lead == 0xF4 && second >= 0x90);
  return overlong || not_a_character ? 0 : length;
}

std::string normalize(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const auto byte = static_cast<unsigned char>(bytes[0]);
    std::size_t used = 1;
    if (byte == '\r') {
      text += '\n';
      used = bytes.starts_with("\r\n") ? 2 : 1;
    } else if (byte < 0x80) {
      text += bytes[0];
    } else if (bytes.starts_with("\xEF\xBB\xBF")) {
      used = 3; // Files joined with `cat` have marks in the middle too.
    } else if (const std::size_t length = sequence_length(bytes); length > 0) {
      text += bytes.substr(0, length);
      used = length;
    } else {
      append_utf8(text, byte);
    }
    bytes.remove_prefix(used);
  }
  return text;
}

} // namespace

std::string decode(std::string_view bytes) {
  const Encoding encoding = detect(bytes);
  return encoding.unit_bytes == 1 ? normalize(bytes) : normalize(from_wide(bytes, encoding));
}

} // namespace gradplan
