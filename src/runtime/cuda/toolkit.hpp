#pragma once

#include "core/shared_library.hpp"

#include <functional>
#include <initializer_list>
#include <string>

namespace gradplan::cuda {

/// Loads, for the rest of the process, the first of `names` that opens and that `bind` accepts without
/// throwing. `folder` ends in a slash, or is empty for the system's search path. False if there is none.
bool load_from_toolkit(std::initializer_list<std::string> names,
                       const std::function<void(const SharedLibrary& code, const std::string& folder)>& bind);

} // namespace gradplan::cuda
