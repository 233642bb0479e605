#pragma once

#include <string>
#include <vector>

namespace gradplan::cuda {

/// Where the toolkit's libraries are sought, in order. Each ends in a slash, or is empty for the system's
/// search path.
std::vector<std::string> toolkit_folders();

} // namespace gradplan::cuda
