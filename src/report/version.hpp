#pragma once

namespace gradplan::report {

/// The program's name and version number.
inline constexpr const char* version = "gradplan " GRADPLAN_VERSION;

} // namespace gradplan::report
