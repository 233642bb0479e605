#include "core/resources.hpp"
#include "core/shared_library.hpp"
#include "core/trace_range.hpp"
#include "runtime/bundle/bundle.hpp"
#include "runtime/cache/kernel_cache.hpp"
#include "runtime/cpu/host_buffer.hpp"
#include "runtime/cpu/host_compiler.hpp"
#include "runtime/cpu/processor.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "runtime/device.hpp"

#include <gradplan/error.hpp>

#include <deque>

namespace gradplan {
namespace {

/// A pool for each thread that may be launching.
class Pools {
public:
  Pools(int threads, int users) {
    for (int user = 0; user < users; ++user) {
      slots_.emplace_back(threads);
    }
  }

  [[nodiscard]] int threads() const { return slots_.front().pool.threads(); }

  void run(ThreadPool::Task task, const void* arguments, int teams) {
    for (Slot& slot : slots_) {
      if (const std::unique_lock taken(slot.mutex, std::try_to_lock); taken) {
        slot.pool.run(task, arguments, teams);
        return;
      }
    }
    slots_.front().pool.run(task, arguments, teams);
  }

private:
  struct Slot {
    explicit Slot(int threads) : pool(threads) {}

    std::mutex mutex;
    ThreadPool pool;
  };

  std::deque<Slot> slots_;
};

class CpuKernel final : public Kernel {
public:
  CpuKernel(SharedLibrary library, std::shared_ptr<Pools> pool)
      : library_(std::move(library)), pool_(std::move(pool)) {
    library_.bind(entry_, "gradplan_kernel");
  }

  void launch(const LaunchShape& shape, const void* arguments) override {
    if (shape.cooperative && shape.teams > pool_->threads()) {
      throw Error(Error::Kind::Resource, std::to_string(shape.teams) + " teams cannot run at once on " +
                                             std::to_string(pool_->threads()) + " threads");
    }
    pool_->run(entry_, arguments, shape.teams);
  }

  [[nodiscard]] int resident_teams(const LaunchShape& /*shape*/) const override { return pool_->threads(); }

private:
  SharedLibrary library_;
  std::shared_ptr<Pools> pool_;
  ThreadPool::Task entry_ = nullptr;
};

class CpuDevice final : public Device {
public:
  CpuDevice(int threads, int users, std::shared_ptr<const Bundle> bundle)
      : users_(users), bundle_(std::move(bundle)) {
    const Processor processor = identify_processor();
    info_.name = processor.name;
    info_.processors = threads > 0 ? threads : usable_cores();
    info_.vector_bytes = bundle_ ? bundle_->vector_bytes() : processor.vector_bytes;
  }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] std::size_t free_bytes() const override { return available_memory(); }
  std::unique_ptr<Buffer> allocate(std::size_t bytes) override { return allocate_host_buffer(bytes); }

  std::unique_ptr<Kernel> load(const std::string& source) override {
    SharedLibrary library = bundle_ ? SharedLibrary::from_image(bundle_->image(source)) : build(source);
    return std::make_unique<CpuKernel>(std::move(library), pool());
  }

  [[nodiscard]] bool is_cached(const std::string& source) const override {
    return bundle_ ? bundle_->has(source) : cache_.get(key(source)).has_value();
  }

  [[nodiscard]] bool is_bundled() const override { return bundle_ != nullptr; }

private:
  [[nodiscard]] CacheKey key(const std::string& source) const { return {compiler_.identity(), source}; }

  SharedLibrary build(const std::string& source) {
    const CacheKey entry = key(source);
    std::optional<std::string> image = cache_.get(entry);
    if (!image) {
      const TraceRange range("compile for the CPU");
      image = compiler_.compile(source);
      if (!cache_.put(entry, *image)) {
        return SharedLibrary::from_image(*image);
      }
    }
    try {
      // Loaded from a file, a kernel's code can be found by profilers and debuggers.
      return SharedLibrary::open(cache_.file(entry));
    } catch (const Error&) {
      // The entry was evicted just now, or its file system forbids execution.
      return SharedLibrary::from_image(*image);
    }
  }

  /// No thread is started until there is a kernel to run.
  std::shared_ptr<Pools> pool() {
    const std::lock_guard lock(pool_mutex_);
    if (!pool_) {
      pool_ = std::make_shared<Pools>(info_.processors, users_);
    }
    return pool_;
  }

  int users_;
  std::shared_ptr<const Bundle> bundle_;
  DeviceInfo info_;
  HostCompiler compiler_;
  KernelCache cache_ = KernelCache::for_user();
  std::mutex pool_mutex_;
  std::shared_ptr<Pools> pool_;
};

} // namespace

std::shared_ptr<Device> open_cpu(int threads, int users, std::shared_ptr<const Bundle> bundle) {
  return std::make_shared<CpuDevice>(threads, users, std::move(bundle));
}

} // namespace gradplan
