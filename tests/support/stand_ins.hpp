#pragma once

#include "runtime/backend.hpp"

#include <filesystem>
#include <string>

namespace gradplan::testing {

/// Compiles C++ into a shared library, making its folder. Everything in it has C linkage.
void build_library(const std::filesystem::path& file, const std::string& source);
/// Writes a shell script that can be run, making its folder.
void write_script(const std::filesystem::path& file, const std::string& text);

/// The real GPU, under a driver that has no room for blocks of more than 64 threads, or with shared memory.
Backend cramped_gpu(Precision precision);

} // namespace gradplan::testing
