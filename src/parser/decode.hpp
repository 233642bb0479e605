#pragma once

#include <string>
#include <string_view>

namespace gradplan {

/// U+FFFD in UTF-8.
inline constexpr std::string_view replacement_character = "\xEF\xBF\xBD";

/// UTF-8, UTF-16 or UTF-32 as UTF-8 with `\n` line ends and no byte-order mark. What is not valid
/// becomes `replacement_character`, so a comment may hold any bytes.
std::string decode(std::string_view bytes);

/// Whether a byte of UTF-8 continues a character, and so takes no column.
constexpr bool continues_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

} // namespace gradplan
