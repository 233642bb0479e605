#pragma once

#include "core/atomic_file.hpp"

namespace gradplan::cli {

/// Throws now if `write_atomically` could not write the file later, and changes nothing. An empty path
/// passes.
void check_writable(const std::filesystem::path& file);
/// Creates a folder and those above it.
void make_folder(const std::filesystem::path& folder);

} // namespace gradplan::cli
