#pragma once

#include "runtime/bundle/manifest.hpp"
#include "runtime/bundle/targets.hpp"

#include <mutex>
#include <set>

namespace gradplan {

/// A folder of kernels that were compiled ahead of time.
class Bundle {
public:
  /// Throws an input error unless it is of this release, and for a processor that this machine can stand for.
  /// `options` are those of the planner that will use it.
  Bundle(std::filesystem::path folder, Manifest::Options options);

  [[nodiscard]] const Manifest& manifest() const { return manifest_; }
  [[nodiscard]] int vector_bytes() const { return vector_bytes_; }
  [[nodiscard]] bool has(const std::string& source) const;
  /// A kernel's code. Throws an input error if it is missing or damaged.
  [[nodiscard]] std::string image(const std::string& source) const;
  [[noreturn]] void refuse(const std::string& reason) const { refuse_bundle(folder_, reason); }

private:
  std::filesystem::path folder_;
  Manifest manifest_;
  Manifest::Options options_;
  int vector_bytes_ = 0;
};

/// Stands in for a device that is elsewhere. It notes the sources that it is given, and its kernels do
/// nothing.
class RecordingDevice final : public Device {
public:
  explicit RecordingDevice(DeviceInfo info) : info_(std::move(info)) {}

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] std::size_t free_bytes() const override;
  std::unique_ptr<Buffer> allocate(std::size_t bytes) override;
  std::unique_ptr<Kernel> load(const std::string& source) override;
  [[nodiscard]] bool is_cached(const std::string& /*source*/) const override { return true; }

  [[nodiscard]] const std::set<std::string>& sources() const { return sources_; }

private:
  DeviceInfo info_;
  std::mutex mutex_;
  std::set<std::string> sources_;
};

/// Compiles the sources for the manifest's targets, and writes them with it. A bundle that is in the folder
/// stays whole until the new one is.
void write_kernels(const std::filesystem::path& folder, Manifest manifest,
                   const std::set<std::string>& cpu_sources, const std::set<std::string>& gpu_sources);

} // namespace gradplan
