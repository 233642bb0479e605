#pragma once

// Finding what other packages have installed.

#include <filesystem>
#include <string>
#include <vector>

namespace gradplan {

/// Adds the paths under `root` that match a glob pattern. An empty root is a variable that is not set.
void add_matches(std::vector<std::filesystem::path>& paths, const std::filesystem::path& root,
                 const std::string& pattern);
/// The same under the folders where pip puts wheels, for the Pythons that the user is likely to mean.
void add_wheel_matches(std::vector<std::filesystem::path>& paths, const std::string& pattern);

} // namespace gradplan
