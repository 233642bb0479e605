#pragma once

#include <string>
#include <string_view>

namespace gradplan {

/// A file's bytes as valid UTF-8 with `\n` line ends and no byte-order mark. Reads UTF-8, UTF-16 and
/// UTF-32; a byte that is not UTF-8 is taken as Latin-1.
std::string decode(std::string_view bytes);

/// Whether a byte of UTF-8 continues a character, and so takes no column.
constexpr bool continues_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

} // namespace gradplan
