#pragma once

#include "io/output.hpp"

namespace gradplan::cli {

/// Each is its SGR code.
enum class Style { Bold = 1, Faint = 2, Red = 31, Green = 32, Yellow = 33, Cyan = 36 };

/// The width of the terminal that a stream goes to, or 0 if it goes elsewhere.
int terminal_columns(Stream stream);

/// The text in a style on a terminal, unless NO_COLOR is set; otherwise as it is.
std::string styled(std::string_view text, Style style, Stream stream = Stream::Output);

} // namespace gradplan::cli
