#include "runtime/cache/kernel_cache.hpp"

#include "core/files.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace gradplan {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view hex_digits = "0123456789abcdef";
constexpr std::size_t digest_length = 32;
/// Bounds the time that it takes to list the folder.
constexpr std::uintmax_t entries_at_most = 4096;

std::string digest_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  std::array<char, digest_length + 1> digest{};
  std::snprintf(digest.data(), digest.size(), "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
  return digest.data();
}

/// Covers the key too, so that an entry under another's name is refused.
std::string checksum(const CacheKey& key, std::string_view bytes) {
  return CacheKey{key.digest(), bytes}.digest();
}

void make_private_folders(const fs::path& folder) {
  fs::path made;
  for (const fs::path& part : folder) {
    made /= part;
    mkdir(made.c_str(), 0700);
  }
}

struct Entry {
  fs::path file;
  fs::file_time_type used;
  std::uintmax_t bytes = 0;
};

/// Our files, those that a killed process left half written among them, and nobody else's.
std::vector<Entry> list_entries(const fs::path& folder) {
  std::vector<Entry> entries;
  std::error_code failure;
  for (fs::directory_iterator it(folder, failure), end; !failure && it != end; it.increment(failure)) {
    const std::string stem = it->path().stem();
    if (stem.size() != digest_length || stem.find_first_not_of(hex_digits) != std::string::npos) {
      continue;
    }
    std::error_code gone;
    Entry entry{it->path(), it->last_write_time(gone), it->file_size(gone)};
    if (!gone) {
      entries.push_back(std::move(entry));
    }
  }
  return entries;
}

} // namespace

CacheKey::CacheKey(std::initializer_list<std::string_view> parts) {
  std::string digests;
  for (const std::string_view part : parts) {
    digests += digest_of(part);
  }
  digest_ = digest_of(digests);
}

KernelCache KernelCache::for_user() {
  const fs::path chosen = environment_variable("GRADPLAN_CACHE_DIR");
  const fs::path xdg = environment_variable("XDG_CACHE_HOME");
  const fs::path home = environment_variable("HOME");
  if (!chosen.empty()) {
    return KernelCache(chosen / "kernels");
  }
  if (xdg.is_absolute()) {
    return KernelCache(xdg / "gradplan/kernels");
  }
  return KernelCache(home.is_absolute() ? home / ".cache/gradplan/kernels" : fs::path());
}

KernelCache::KernelCache(fs::path folder, std::uintmax_t capacity)
    : folder_(std::move(folder)), capacity_(capacity) {}

fs::path KernelCache::file(const CacheKey& key) const {
  return folder_ / key.digest();
}

std::optional<std::string> KernelCache::get(const CacheKey& key) const {
  std::optional<std::string> bytes = is_private() ? read_bytes(file(key)) : std::nullopt;
  if (!bytes || bytes->size() < digest_length) {
    return std::nullopt;
  }
  const std::string stored = bytes->substr(bytes->size() - digest_length);
  bytes->resize(bytes->size() - digest_length);
  if (stored != checksum(key, *bytes)) {
    return std::nullopt;
  }
  utimensat(AT_FDCWD, file(key).c_str(), nullptr, 0); // Eviction goes by this time.
  return bytes;
}

bool KernelCache::put(const CacheKey& key, std::string_view bytes) {
  make_private_folders(folder_);
  const std::uintmax_t size = bytes.size() + digest_length;
  if (!is_private() || size > capacity_) {
    return false;
  }
  make_room(size);
  // Readers see the whole entry or none, because it gets its name only when complete.
  std::string temporary = file(key).string() + ".XXXXXX";
  const Descriptor output(mkostemp(temporary.data(), O_CLOEXEC));
  if (!output.is_open()) {
    return false;
  }
  if (output.write(bytes) && output.write(checksum(key, bytes)) &&
      rename(temporary.c_str(), file(key).c_str()) == 0) {
    return true;
  }
  unlink(temporary.c_str());
  return false;
}

/// Entries are code that we run, so a folder that others can write to is not used.
bool KernelCache::is_private() const {
  struct stat status{};
  return stat(folder_.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

void KernelCache::make_room(std::uintmax_t bytes) {
  std::vector<Entry> entries = list_entries(folder_);
  std::ranges::sort(entries, std::greater{}, &Entry::used);
  for (const Entry& entry : entries) {
    bytes += std::max(entry.bytes, capacity_ / entries_at_most);
    if (bytes > capacity_) {
      unlink(entry.file.c_str());
    }
  }
}

} // namespace gradplan
