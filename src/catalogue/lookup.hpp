#pragma once

#include <string>
#include <vector>

namespace gradplan::catalogue {

/// Whether a word does not look like a path, and is no file and no problem's name.
bool is_unknown_name(const std::string& word);
/// The end of a message about such a word: the nearest problems or `others`, or else how to get problems.
std::string advice_for_name(const std::string& word, std::vector<std::string> others = {});

} // namespace gradplan::catalogue
