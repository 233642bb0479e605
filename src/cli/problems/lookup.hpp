#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gradplan::cli {

/// The files that words stand for. A word is a file; or the name of a bundled example or of an installed
/// problem; or a folder with a `domain.rddl`, or its id, followed by the number of an instance.
std::vector<std::filesystem::path> find_problem(const std::vector<std::string>& words);

/// Whether a word does not look like a path, and is no file and no problem's name.
bool is_unknown_name(const std::string& word);
/// The end of a message about such a word: the nearest problems or `others`, or else how to get problems.
std::string advice_for_name(const std::string& word, std::vector<std::string> others = {});

} // namespace gradplan::cli
