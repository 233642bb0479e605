#pragma once

#include <filesystem>
#include <vector>

namespace gradplan::catalogue {

using Paths = std::vector<std::filesystem::path>;

/// What a folder holds, sorted; nothing if it cannot be read.
Paths entries_of(const std::filesystem::path& folder);

/// Where problems are looked for, first to last: the folders of GRADPLAN_PATH, and the bundled examples.
Paths own_folders();
/// The problems of rddlrepository and rddlgym, wherever pip puts them. No Python is run.
Paths package_folders();

} // namespace gradplan::catalogue
