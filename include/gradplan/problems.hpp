#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gradplan {

/// The files that words stand for, as on the command line. A word is a file; or the name of an example or of
/// an installed problem; or a folder with a `domain.rddl`, or its id, followed by the number of an instance.
/// `more_folders` are searched after GRADPLAN_PATH.
std::vector<std::filesystem::path> find_problem(const std::vector<std::string>& words,
                                                const std::vector<std::filesystem::path>& more_folders = {});

} // namespace gradplan
