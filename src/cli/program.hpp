#pragma once

#include <string>
#include <vector>

namespace gradplan::cli {

/// Does what the words after the program's name ask, reports any error, and returns the exit status.
int run_program(std::vector<std::string> words);

} // namespace gradplan::cli
