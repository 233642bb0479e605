#pragma once

namespace gradplan::cli {

/// The program's name and version number.
const char* version();

} // namespace gradplan::cli
