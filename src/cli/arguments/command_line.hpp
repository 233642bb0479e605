#pragma once

#include "options.hpp"

#include <optional>
#include <string>
#include <vector>

namespace gradplan::cli {

/// Reads the words after the program's name. Returns nothing if they asked for the help or the
/// version, which is then printed. Throws `Error::Kind::Usage` if they are wrong.
std::optional<Options> parse_command_line(std::vector<std::string> words);

} // namespace gradplan::cli
