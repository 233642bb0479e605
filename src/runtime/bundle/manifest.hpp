#pragma once

#include "runtime/device.hpp"

#include <filesystem>
#include <map>
#include <optional>
#include <vector>

namespace gradplan {

/// What a bundle's `bundle.json` says; see docs/bundles.md.
struct Manifest {
  static constexpr int kVersion = 1;
  using Options = std::map<std::string, std::string>;

  /// Throws an input error unless it is whole, and of this version and release.
  static Manifest read(const std::filesystem::path& folder);
  void write(const std::filesystem::path& folder) const;

  std::string domain;
  std::string instance;
  /// A digest of the problem's fluents and objects, and the names of its series.
  std::string fluents;
  std::vector<std::string> series;
  bool f64 = false;
  std::string processor;
  /// What mappings were chosen for.
  std::optional<DeviceInfo> gpu;
  /// For the digest of each source, which names its file, the digest of that file.
  std::map<std::string, std::string> kernels;
  /// Only to say why a kernel is missing.
  Options options;
};

/// Throws an input error about a bundle.
[[noreturn]] void refuse_bundle(const std::filesystem::path& folder, const std::string& reason);

} // namespace gradplan
