#pragma once

#include "cli/program.hpp"
#include "support/paths.hpp"

#include <iterator>
#include <sstream>

namespace gradplan::testing {

/// Splits a command line at its spaces. A word may start with `HERE` for this folder, or `OUT` for `out`.
inline Words release_words(const std::string& line, const ScratchFolder& out) {
  std::istringstream stream(line);
  Words words(std::istream_iterator<std::string>(stream), {});
  for (std::string& word : words) {
    if (word.starts_with("HERE")) {
      word = replaced(word, "HERE", source_file("tests/release"));
    } else if (word.starts_with("OUT")) {
      word = replaced(word, "OUT", out.path());
    }
  }
  return words;
}

} // namespace gradplan::testing
