#pragma once

#include "kernel/pack.hpp"
#include "runtime/device.hpp"

#include <span>
#include <vector>

namespace gradplan {

/// The next launch of one member of a pack, with its transfers.
struct LaunchRequest {
  /// From the host, before the launch.
  std::vector<kernel::Move> uploads;
  /// Loaded from a `packed_source`. Null if there is nothing to launch.
  Kernel* kernel = nullptr;
  LaunchShape shape;
  const void* arguments = nullptr;
  /// To the host, after the launch.
  std::vector<kernel::Move> downloads;
  /// Receives how long its own blocks ran.
  double seconds = 0;
};

/// A kernel's source with the entry point that takes a `kernel::PackedBlock` for each block.
std::string packed_source(const std::string& source);
/// The kernel that carries out a `kernel::Move` in each block.
std::string mover_source();

/// Runs any number of requests with one upload, one launch of their kernel and one download.
class PackedLauncher {
public:
  explicit PackedLauncher(Device& gpu) : gpu_(gpu), mover_(gpu.load(mover_source())) {}

  /// Those that launch must agree on the kernel, and on whether it is cooperative.
  void run(std::span<LaunchRequest* const> requests);

private:
  /// A host buffer and a GPU buffer, copied in one transfer.
  class StagingBuffer {
  public:
    /// Empties it, and makes room for `bytes`.
    void reserve(Device& gpu, std::size_t bytes);
    /// Appends `bytes` bytes, and returns their offset.
    std::size_t add(std::size_t bytes);
    /// Appends a copy of `data`, and returns its address on the GPU.
    void* add(const void* data, std::size_t bytes);
    [[nodiscard]] std::byte* on_host(std::size_t offset) { return host_.data() + offset; }
    [[nodiscard]] std::byte* on_gpu(std::size_t offset) const;
    void upload() { buffer_->upload(host_.data(), used_); }
    void download() { buffer_->download(host_.data(), used_); }

  private:
    std::vector<std::byte> host_;
    std::unique_ptr<Buffer> buffer_;
    std::size_t used_ = 0;
  };

  void reserve(std::span<LaunchRequest* const> requests);
  void stage(const LaunchRequest& request);
  void unpack(LaunchRequest& request, std::size_t& offset);

  Device& gpu_;
  std::unique_ptr<Kernel> mover_;
  StagingBuffer upload_;
  StagingBuffer download_;
  std::vector<kernel::Move> scatter_;
  std::vector<kernel::PackedBlock> blocks_;
  std::vector<kernel::Move> gather_;
};

} // namespace gradplan
