#pragma once

#include <string>
#include <string_view>

namespace gradplan::cli {

enum class Stream { Output, Errors };

/// The user's text with its control characters replaced, so that it cannot drive a terminal.
std::string printable(std::string_view text);

/// Writes at once, with no buffer. Throws if the text cannot be written, as on a full disk.
void print(std::string_view text, Stream stream = Stream::Output);

/// Writes an error, a warning or a note to stderr, under the program's name unless it has a place.
void log_message(std::string_view message);

} // namespace gradplan::cli
