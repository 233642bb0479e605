#include "runtime/cuda/gpu_device.hpp"

#include "core/trace_range.hpp"
#include "runtime/bundle/bundle.hpp"
#include "runtime/cache/kernel_cache.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "runtime/cuda/session.hpp"
#include "runtime/device_checks.hpp"

#include <algorithm>
#include <map>
#include <mutex>

namespace gradplan::cuda {
namespace {

class GpuBuffer final : public Buffer {
public:
  GpuBuffer(std::shared_ptr<const Session> session, std::size_t bytes)
      : session_(std::move(session)), driver_(session_->driver()), bytes_(bytes) {
    const Session::Scope scope(*session_);
    // The driver refuses an empty allocation.
    const Result result = driver_.allocate(&address_, std::max<std::size_t>(bytes, 1));
    if (result == Result::OutOfMemory) {
      throw out_of_memory("the GPU", bytes, session_->free_bytes());
    }
    driver_.check(result, "take memory on the GPU");
    owner_ = session_->own(driver_.release, address_);
    if (bytes > 0) {
      session_->finish(driver_.fill(address_, 0, bytes, session_->stream()), "clear memory on the GPU");
    }
  }

  [[nodiscard]] void* address() const override { return reinterpret_cast<void*>(address_); }

  void upload(const void* from, std::size_t bytes) override {
    if (check_transfer(bytes, bytes_)) {
      const Session::Scope scope(*session_);
      session_->finish(driver_.upload(address_, from, bytes, session_->stream()), "copy to the GPU");
    }
  }

  void download(void* to, std::size_t bytes) const override {
    if (check_transfer(bytes, bytes_)) {
      const Session::Scope scope(*session_);
      session_->finish(driver_.download(to, address_, bytes, session_->stream()), "copy from the GPU");
    }
  }

private:
  std::shared_ptr<const Session> session_;
  const Driver& driver_;
  std::size_t bytes_;
  Address address_ = 0;
  std::shared_ptr<void> owner_;
};

class GpuKernel final : public Kernel {
public:
  GpuKernel(std::shared_ptr<const Session> session, const std::string& image)
      : session_(std::move(session)), driver_(session_->driver()) {
    const Session::Scope scope(*session_);
    Module loaded = nullptr;
    driver_.check(driver_.load_module(&loaded, image.data()), "load a kernel on the GPU");
    module_ = session_->own(driver_.unload_module, loaded);
    driver_.check(driver_.module_function(&function_, loaded, "gradplan_kernel"),
                  "find gradplan_kernel in the GPU's code");
    max_threads_ = attribute(FunctionAttribute::MaxThreads);
    max_shared_bytes_ = session_->properties().shared_bytes - attribute(FunctionAttribute::StaticSharedBytes);
    // A block gets more than 48 KB only on request. Each launch still takes just what it asks for.
    driver_.check(driver_.set_function_attribute(function_, FunctionAttribute::MaxDynamicSharedBytes,
                                                 static_cast<int>(max_shared_bytes_)),
                  "raise a kernel's shared memory");
  }

  void launch(const LaunchShape& shape, const void* arguments) override {
    enqueue(shape, arguments);
    const Session::Scope scope(*session_);
    session_->finish(Result::Success, "run a kernel on the GPU");
  }

  void enqueue(const LaunchShape& shape, const void* arguments) override {
    if (!fits(shape)) {
      throw Error(Error::Kind::Resource, "a block of " + std::to_string(shape.team_threads) +
                                             " threads and " + format_bytes(shape.shared_bytes) +
                                             " of shared memory is too large: this kernel allows " +
                                             std::to_string(max_threads_) + " and " +
                                             format_bytes(max_shared_bytes_));
    }
    if (shape.teams <= 0) {
      return;
    }
    const Session::Scope scope(*session_);
    // The driver knows the struct's size from the code, and only reads it.
    void* parameter = const_cast<void*>(arguments);
    const Result queued =
        shape.cooperative ? driver_.launch_cooperative(function_, shape.teams, 1, 1, shape.team_threads, 1, 1,
                                                       shape.shared_bytes, session_->stream(), &parameter)
                          : driver_.launch(function_, shape.teams, 1, 1, shape.team_threads, 1, 1,
                                           shape.shared_bytes, session_->stream(), &parameter, nullptr);
    driver_.check(queued, "run a kernel on the GPU");
  }

  [[nodiscard]] int resident_teams(const LaunchShape& shape) const override {
    if (!fits(shape)) {
      return 0;
    }
    const std::lock_guard lock(occupancy_mutex_);
    int& blocks = occupancies_[{shape.team_threads, shape.shared_bytes}];
    if (blocks == 0) {
      const Session::Scope scope(*session_);
      driver_.check(driver_.occupancy(&blocks, function_, shape.team_threads, shape.shared_bytes),
                    "work out a kernel's occupancy");
    }
    return blocks * session_->properties().multiprocessors;
  }

private:
  [[nodiscard]] int attribute(FunctionAttribute attribute) const {
    int value = 0;
    driver_.check(driver_.function_attribute(&value, attribute, function_), "read a kernel's properties");
    return value;
  }

  [[nodiscard]] bool fits(const LaunchShape& shape) const {
    return shape.team_threads <= max_threads_ && shape.shared_bytes <= max_shared_bytes_;
  }

  std::shared_ptr<const Session> session_;
  const Driver& driver_;
  std::shared_ptr<void> module_;
  Function function_ = nullptr;
  int max_threads_ = 0;
  std::size_t max_shared_bytes_ = 0;
  /// Cached, since every planner of a pack asks for it while the driver is busy with their launches.
  mutable std::mutex occupancy_mutex_;
  mutable std::map<std::pair<int, std::size_t>, int> occupancies_;
};

class GpuDevice final : public Device {
public:
  GpuDevice(std::shared_ptr<const Session> session, std::shared_ptr<const Bundle> bundle)
      : session_(std::move(session)), bundle_(std::move(bundle)) {
    info_.gpu = true;
    info_.name = session_->properties().name;
    info_.processors = session_->properties().multiprocessors;
    info_.shared_bytes = session_->properties().shared_bytes;
    info_.resident_blocks = session_->properties().resident_blocks;
    info_.architecture = session_->properties().architecture;
    if (!bundle_) {
      compiler_ = std::make_unique<Compiler>(info_.architecture, session_->driver().cuda_version());
      return;
    }
    DeviceInfo target = bundle_->manifest().gpu.value_or(DeviceInfo());
    if (target.architecture != info_.architecture) {
      bundle_->refuse("the bundle was compiled for another GPU, sm_" + std::to_string(target.architecture) +
                      ", and this one is sm_" + std::to_string(info_.architecture));
    }
    // Mappings follow from these, and must be the ones that were compiled.
    target.name = info_.name;
    info_ = target;
  }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] std::size_t free_bytes() const override { return session_->free_bytes(); }

  std::unique_ptr<Buffer> allocate(std::size_t bytes) override {
    return std::make_unique<GpuBuffer>(session_, bytes);
  }

  std::unique_ptr<Kernel> load(const std::string& source) override {
    if (bundle_) {
      return std::make_unique<GpuKernel>(session_, bundle_->image(source));
    }
    const CacheKey entry = key(source);
    std::optional<std::string> image = cache_.get(entry);
    if (!image) {
      const TraceRange range("compile for the GPU");
      image = compiler_->compile(source);
      cache_.put(entry, *image);
    }
    return std::make_unique<GpuKernel>(session_, *image);
  }

  [[nodiscard]] bool is_cached(const std::string& source) const override {
    return bundle_ ? bundle_->has(source) : cache_.get(key(source)).has_value();
  }

  [[nodiscard]] bool is_bundled() const override { return bundle_ != nullptr; }

  void finish() override {
    const Session::Scope scope(*session_);
    session_->finish(Result::Success, "run a kernel on the GPU");
  }

  [[nodiscard]] const std::shared_ptr<const Session>& session() const { return session_; }

private:
  [[nodiscard]] CacheKey key(const std::string& source) const { return {compiler_->identity(), source}; }

  std::shared_ptr<const Session> session_;
  /// One of these is null.
  std::shared_ptr<const Bundle> bundle_;
  std::unique_ptr<Compiler> compiler_;
  KernelCache cache_ = KernelCache::for_user();
  DeviceInfo info_;
};

} // namespace

std::shared_ptr<Device> open_device(const Driver& driver, int ordinal, std::shared_ptr<const Bundle> bundle) {
  const TraceRange range("start the GPU");
  return std::make_shared<GpuDevice>(std::make_shared<Session>(driver, ordinal), std::move(bundle));
}

std::shared_ptr<const Session> session_of(const Device& device) {
  return dynamic_cast<const GpuDevice&>(device).session();
}

} // namespace gradplan::cuda
