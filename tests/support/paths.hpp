#pragma once

#include <filesystem>
#include <string_view>

namespace gradplan::testing {

/// A path relative to the repository's root.
std::filesystem::path source_file(std::string_view name);
/// A path relative to the build folder, where the program is `gradplan`.
std::filesystem::path build_file(std::string_view name);
/// One of the example domains, such as `lqr.rddl`.
std::filesystem::path example_file(std::string_view name);

} // namespace gradplan::testing
