#pragma once

#include "report/wording.hpp"

#include <exception>
#include <string>
#include <string_view>

namespace gradplan::cli {

// The program writes with the reports' tables, names and formats.
using namespace report;

enum class Stream { Output, Errors };

/// The reader of stdout has closed the pipe, as `head` does.
struct ClosedPipe : std::exception {};

/// Writes at once, with no buffer. Throws if stdout cannot take the text, as on a full disk.
void print(std::string_view text, Stream stream = Stream::Output);

/// Writes an error, a warning or a note to stderr, under the program's name unless it has a place.
void log_message(std::string_view message);

/// Draws a line of so many columns over the last one on stderr. Any other output wipes it first.
void show_status(std::string_view line, int columns);
void wipe_status();

} // namespace gradplan::cli
