#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace gradplan {

/// Names an entry by a digest of everything that decides its contents.
class CacheKey {
public:
  CacheKey(std::initializer_list<std::string_view> parts);

  [[nodiscard]] const std::string& digest() const { return digest_; }

private:
  std::string digest_;
};

/// Compiled kernels and small measurements, kept between runs in a folder that is the user's own.
/// Any number of threads and processes may share it. A folder that is unwritable, full or corrupt
/// never causes an error, only misses.
class KernelCache {
public:
  static constexpr std::uintmax_t default_capacity = std::uintmax_t{512} << 20;

  /// Under GRADPLAN_CACHE_DIR, or else `gradplan` in XDG_CACHE_HOME or `~/.cache`.
  static KernelCache for_user();
  /// An empty path makes a cache that holds nothing.
  explicit KernelCache(std::filesystem::path folder, std::uintmax_t capacity = default_capacity);

  /// The entry's bytes, if they match their checksum.
  [[nodiscard]] std::optional<std::string> get(const CacheKey& key) const;
  /// Whether the entry was stored. Those used longest ago make room for it.
  bool put(const CacheKey& key, std::string_view bytes);
  /// The entry's file. The checksum comes after the bytes, so a shared library can be loaded in place.
  [[nodiscard]] std::filesystem::path file(const CacheKey& key) const;

private:
  [[nodiscard]] bool is_private() const;
  void make_room(std::uintmax_t bytes);

  std::filesystem::path folder_;
  std::uintmax_t capacity_;
};

} // namespace gradplan
