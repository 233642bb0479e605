#pragma once

#include <filesystem>
#include <string_view>

namespace gradplan {

/// Creates or replaces a user's file so that, whatever happens, it is either whole or as it was. Links are
/// followed, and a replaced file keeps its permissions. A device, a pipe or an open descriptor such as
/// /dev/stdout is written to as it is. Throws `Error::Kind::Resource`.
void write_atomically(const std::filesystem::path& file, std::string_view bytes);
/// Whether a second write would replace the first, rather than follow it.
bool is_replaceable(const std::filesystem::path& file);

} // namespace gradplan
