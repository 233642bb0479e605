#include "planner/pack/worker_pool.hpp"

#include "core/resources.hpp"
#include "runtime/pack/member_device.hpp"

#include <algorithm>
#include <atomic>
#include <list>
#include <utility>

namespace gradplan {
namespace {

/// Members that take this much keep a GPU full. More would only finish later, and an interrupt would lose
/// them.
constexpr double kEnoughForAGpu = 4e9;

/// Memory that members reserve before they take it. One alone may have any amount.
class MemoryBudget {
public:
  explicit MemoryBudget(double bytes) : limit_(bytes) {}

  bool try_reserve(double bytes) {
    const std::lock_guard lock(mutex_);
    return waiting_ == 0 && take(bytes);
  }

  void reserve(double bytes) {
    std::unique_lock lock(mutex_);
    ++waiting_;
    freed_.wait(lock, [&] { return take(bytes); });
    --waiting_;
  }

  void release(double bytes) {
    const std::lock_guard lock(mutex_);
    reserved_ = --holders_ == 0 ? 0 : reserved_ - bytes;
    freed_.notify_all();
  }

private:
  bool take(double bytes) {
    if (holders_ > 0 && reserved_ + bytes > limit_) {
      return false;
    }
    ++holders_;
    reserved_ += bytes;
    return true;
  }

  std::mutex mutex_;
  std::condition_variable freed_;
  double limit_;
  double reserved_ = 0;
  int holders_ = 0;
  int waiting_ = 0;
};

double affordable_bytes(const DeviceSet& devices) {
  const double host = static_cast<double>(available_memory()) / 2;
  double gpus = 0;
  for (const Backend& backend : devices.backends) {
    if (backend.kind != DeviceKind::Gpu) {
      return host;
    }
    gpus += std::min(static_cast<double>(backend.device->free_bytes()) / 2, kEnoughForAGpu);
  }
  return std::min(host, gpus);
}

/// What the threads of a pack share.
struct WorkerPool {
  explicit WorkerPool(const DeviceSet& devices)
      : devices(devices), cores(devices.cores), admission(devices.cores), memory(affordable_bytes(devices)) {}

  const DeviceSet& devices;
  Semaphore cores;
  /// Held from the start of a member until it is admitted, so that few hold a model and no reservation.
  Semaphore admission;
  MemoryBudget memory;
  std::vector<std::unique_ptr<Packer>> packers;

  /// Threads from this number on retire.
  std::atomic<std::size_t> slots = devices.slots;
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> stopped = false;
  std::mutex failure_mutex;
  std::size_t failed_member = 0;
  std::exception_ptr failure;
};

class PoolSlot final : public Slot {
public:
  PoolSlot(WorkerPool& pool, std::size_t backend)
      : pool_(pool), index_(backend), admission_(pool.admission), on_core_(pool.cores) {}
  PoolSlot(const PoolSlot&) = delete;
  PoolSlot& operator=(const PoolSlot&) = delete;
  ~PoolSlot() override { leave(); }

  void admit(double bytes) override {
    leave();
    if (!pool_.memory.try_reserve(bytes)) {
      on_core_.unlock();
      pool_.memory.reserve(bytes);
      on_core_.lock();
    }
    reserved_ = bytes;
    admission_ = {};
    backend_ = pool_.devices.backends[index_];
    if (!pool_.packers.empty()) {
      backend_.device = open_member_device(*pool_.packers[index_], clock_);
    }
  }

  void leave() override {
    backend_ = {};
    if (reserved_) {
      pool_.memory.release(*reserved_);
      reserved_.reset();
    }
  }

  [[nodiscard]] PlanOptions localize(PlanOptions options) const override {
    Execution& execution = options.execution;
    execution.device = backend_.kind;
    execution.gpus.clear();
    execution.gpu_count = 0;
    execution.threads = backend_.kind == DeviceKind::Gpu ? 1 : backend_.device->info().processors;
    return options;
  }

  [[nodiscard]] PlannerContext context(const PlannerContext& pack,
                                       const Execution& execution) const override {
    const auto open = [this](DeviceKind kind, const Execution& own) {
      Backend backend = kind == backend_.kind ? backend_ : open_backend(kind, own);
      backend.f64 = backend.f64 || own.precision == Precision::F64; // Under `Auto`, each member chooses.
      return backend;
    };
    return {pack.cancelled, open, clock_, pack.why_no_gpu,
            pack.gpu_is_optional || named_device(execution) == DeviceKind::Auto};
  }

  [[nodiscard]] std::size_t backend() const override { return index_; }

private:
  WorkerPool& pool_;
  std::size_t index_;
  std::unique_lock<Semaphore> admission_;
  std::unique_lock<Semaphore> on_core_;
  std::optional<double> reserved_;
  Clock clock_;
  Backend backend_;
};

void serve(WorkerPool& pool, std::size_t number, std::size_t members, const MemberWork& work) {
  while (!pool.stopped && pool.next < members && number < pool.slots) {
    std::size_t index = members;
    try {
      PoolSlot slot(pool, number % pool.devices.backends.size());
      index = pool.stopped || number >= pool.slots ? members : pool.next++;
      if (index < members && !work(index, slot)) {
        pool.stopped = true;
      }
    } catch (...) {
      pool.stopped = true;
      const std::lock_guard lock(pool.failure_mutex);
      if (!pool.failure || index < pool.failed_member) {
        pool.failure = std::current_exception();
        pool.failed_member = index;
      }
    }
  }
}

} // namespace

void run_members(const DeviceSet& devices, std::size_t members, bool packs, const MemberWork& work) {
  WorkerPool pool(devices);
  for (const Backend& backend : devices.backends) {
    if (packs && backend.kind == DeviceKind::Gpu) {
      pool.packers.push_back(std::make_unique<Packer>(backend.device, pool.cores));
    }
  }
  // All take from one queue, so a faster card gets more.
  std::list<Thread> threads;
  try {
    while (threads.size() < devices.slots && !pool.stopped && pool.next < members) {
      threads.emplace_back([&, number = threads.size()] { serve(pool, number, members, work); });
    }
  } catch (const std::exception&) {
    if (threads.empty()) {
      throw;
    }
    // The system has no more, and compiling needs a few.
    pool.slots = (threads.size() + 1) / 2;
  }
  threads.clear();
  if (pool.failure) {
    std::rethrow_exception(pool.failure);
  }
}

} // namespace gradplan
