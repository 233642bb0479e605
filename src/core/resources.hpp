#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace gradplan {

/// The cores that this process may use, given its affinity and its control groups' quotas.
/// `root` is the folder that holds `proc` and `sys`.
int usable_cores(const std::filesystem::path& root = "/");

/// The memory that this process could still take without swapping or passing a limit.
std::size_t available_memory(const std::filesystem::path& root = "/");

/// A size for a message, such as `1.5 GiB`.
std::string format_bytes(std::size_t bytes);

} // namespace gradplan
