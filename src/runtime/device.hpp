#pragma once

#include "runtime/held_kernels.hpp"

#include <cstddef>
#include <memory>
#include <string>

namespace gradplan {

/// Zeroed memory on a device, aligned to 64 bytes.
class Buffer {
public:
  virtual ~Buffer() = default;

  /// The address that kernels use. On the CPU the host may use it too.
  [[nodiscard]] virtual void* address() const = 0;
  virtual void upload(const void* from, std::size_t bytes) = 0;
  virtual void download(void* to, std::size_t bytes) const = 0;
  /// Says that the next launch writes here, so that a device may bring the result back with it.
  virtual void will_be_written() {}
};

struct LaunchShape {
  /// Threads on the CPU, blocks on the GPU.
  int teams = 1;
  /// Threads of a block.
  int team_threads = 1;
  /// Dynamic shared memory of a block.
  std::size_t shared_bytes = 0;
  /// Whether teams wait for each other, and so must all run at once.
  bool cooperative = false;
  /// What packing needs to know: whether all blocks are one team, and the size of the arguments.
  bool whole_grid = false;
  std::size_t argument_bytes = 0;
};

/// Loaded code with one entry point, which takes one plain struct. On the CPU:
///   extern "C" void gradplan_kernel(const Arguments*, int team, int teams);
/// On the GPU:
///   extern "C" __global__ void gradplan_kernel(Arguments);
class Kernel {
public:
  virtual ~Kernel() = default;

  /// Returns when the work is done. Allocates nothing.
  virtual void launch(const LaunchShape& shape, const void* arguments) = 0;
  /// May return before the work is done; a device runs its work in order. See `Device::finish`.
  virtual void enqueue(const LaunchShape& shape, const void* arguments) { launch(shape, arguments); }
  /// How many teams of this shape can run at once; 0 if not even one can.
  [[nodiscard]] virtual int resident_teams(const LaunchShape& shape) const = 0;
};

struct DeviceInfo {
  bool gpu = false;
  /// The processor's or the card's name.
  std::string name;
  /// Threads on the CPU, multiprocessors on the GPU.
  int processors = 1;
  /// The width of the CPU's widest usable vector register.
  int vector_bytes = 16;
  /// The most shared memory, static and dynamic together, that one block may have.
  std::size_t shared_bytes = 0;
  /// The most blocks that a multiprocessor holds at once.
  int resident_blocks = 32;
  /// A GPU's compute capability, such as 90 for sm_90.
  int architecture = 0;
};

/// A processor that compiles source and runs it. Failures are `Error::Kind::Resource` and say why.
class Device {
public:
  virtual ~Device() = default;

  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
  [[nodiscard]] virtual std::size_t free_bytes() const = 0;
  virtual std::unique_ptr<Buffer> allocate(std::size_t bytes) = 0;
  /// Compiles a self-contained source, or finds it in the kernel cache. Safe to call concurrently.
  virtual std::unique_ptr<Kernel> load(const std::string& source) = 0;
  /// Whether `load` would find it in the cache.
  [[nodiscard]] virtual bool is_cached(const std::string& source) const = 0;
  /// Waits for all that was enqueued.
  virtual void finish() {}
  /// Whether its launches are packed with those of other planners.
  [[nodiscard]] virtual bool is_packed() const { return false; }
  /// Whether its kernels come from a bundle, and so never reach the cache.
  [[nodiscard]] virtual bool is_bundled() const { return false; }

  /// As `load`, but reuses a kernel of the same source that is still loaded.
  std::shared_ptr<Kernel> share(const std::string& source) { return held_.find_or_load(source, *this); }
  /// Whether `share` would return at once.
  [[nodiscard]] virtual bool holds(const std::string& source) const { return held_.contains(source); }
  /// Keeps the most recent kernels loaded, for planners that run one after another.
  void keep_kernels() { held_.keep(kKeptKernels); }

private:
  static constexpr std::size_t kKeptKernels = 256;

  HeldKernels held_;
};

class Bundle;

/// 0 threads means every core that the process may use. A missing compiler fails `load`, not this.
/// Each of `users` threads can launch at the same time, on `threads` threads of its own. With a bundle,
/// kernels come from that alone.
std::shared_ptr<Device> open_cpu(int threads, int users = 1, std::shared_ptr<const Bundle> bundle = nullptr);
/// Starts the driver and a context, which takes a good part of a second.
std::shared_ptr<Device> open_gpu(int ordinal, std::shared_ptr<const Bundle> bundle = nullptr);
/// Starts the driver, but no context.
int count_gpus();
/// Why there is certainly no usable GPU, or nothing if there may be one. Does not start the driver.
std::string why_no_gpu();
/// The same for kernels that are compiled already.
std::string why_no_gpu_driver();
/// A CUBIN for a compute capability. It needs NVRTC, but no GPU.
std::string compile_for_gpu(const std::string& source, int architecture);

} // namespace gradplan
