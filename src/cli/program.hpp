#pragma once

#include "exit_status.hpp"

#include <string>
#include <vector>

namespace gradplan::cli {

/// Does what the words after the program's name ask, reports any error, and returns the exit status.
int run_program(std::vector<std::string> words);

/// Writes an error to stderr, and returns its exit status.
ExitStatus report(Error::Kind kind, const std::string& message);

} // namespace gradplan::cli
