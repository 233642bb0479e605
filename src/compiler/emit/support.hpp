#pragma once

#include <string_view>

namespace gradplan {

/// The text of a file of src/kernel/, as embedded by the build. Throws if there is no such file.
std::string_view kernel_support(std::string_view file_name);

} // namespace gradplan
