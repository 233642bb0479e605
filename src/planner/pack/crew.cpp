#include "planner/pack/crew.hpp"

#include "runtime/pack/member_device.hpp"
#include "runtime/system/resources.hpp"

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
class Allowance {
public:
  explicit Allowance(double bytes) : limit_(bytes) {}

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

double affordable_bytes(const Site& site) {
  const double host = static_cast<double>(available_memory()) / 2;
  double gpus = 0;
  for (const Backend& backend : site.backends) {
    if (backend.kind != DeviceKind::Gpu) {
      return host;
    }
    gpus += std::min(static_cast<double>(backend.device->free_bytes()) / 2, kEnoughForAGpu);
  }
  return std::min(host, gpus);
}

/// What the threads of a pack share.
struct Crew {
  explicit Crew(const Site& site)
      : site(site), cores(site.cores), doorway(site.cores), memory(affordable_bytes(site)) {}

  const Site& site;
  Gate cores;
  /// Held from the start of a member until it is admitted, so that few hold a model and no reservation.
  Gate doorway;
  Allowance memory;
  std::vector<std::unique_ptr<Packer>> packers;

  /// Threads from this number on retire.
  std::atomic<std::size_t> seats = site.seats;
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> stopped = false;
  std::mutex failure_mutex;
  std::size_t failed_member = 0;
  std::exception_ptr failure;
};

class CrewSeat final : public Seat {
public:
  CrewSeat(Crew& crew, std::size_t backend)
      : crew_(crew), index_(backend), in_doorway_(crew.doorway), on_core_(crew.cores) {}
  CrewSeat(const CrewSeat&) = delete;
  CrewSeat& operator=(const CrewSeat&) = delete;
  ~CrewSeat() override { leave(); }

  void admit(double bytes) override {
    leave();
    if (!crew_.memory.try_reserve(bytes)) {
      on_core_.unlock();
      crew_.memory.reserve(bytes);
      on_core_.lock();
    }
    reserved_ = bytes;
    in_doorway_ = {};
    backend_ = crew_.site.backends[index_];
    if (!crew_.packers.empty()) {
      backend_.device = open_member_device(*crew_.packers[index_]);
    }
  }

  void leave() override {
    backend_ = {};
    if (reserved_) {
      crew_.memory.release(*reserved_);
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

  [[nodiscard]] const OpenBackend& opener() const override { return opener_; }
  [[nodiscard]] std::size_t backend() const override { return index_; }

private:
  Crew& crew_;
  std::size_t index_;
  std::unique_lock<Gate> in_doorway_;
  std::unique_lock<Gate> on_core_;
  std::optional<double> reserved_;
  Backend backend_;
  OpenBackend opener_ = [this](DeviceKind kind, const Execution& execution) {
    return kind == backend_.kind ? backend_ : Backend::open(kind, execution);
  };
};

void serve(Crew& crew, std::size_t number, std::size_t members, const MemberWork& work) {
  while (!crew.stopped && crew.next < members && number < crew.seats) {
    std::size_t index = members;
    try {
      CrewSeat seat(crew, number % crew.site.backends.size());
      index = crew.stopped || number >= crew.seats ? members : crew.next++;
      if (index < members && !work(index, seat)) {
        crew.stopped = true;
      }
    } catch (...) {
      crew.stopped = true;
      const std::lock_guard lock(crew.failure_mutex);
      if (!crew.failure || index < crew.failed_member) {
        crew.failure = std::current_exception();
        crew.failed_member = index;
      }
    }
  }
}

} // namespace

void run_members(const Site& site, std::size_t members, bool packs, const MemberWork& work) {
  Crew crew(site);
  for (const Backend& backend : site.backends) {
    if (packs && backend.kind == DeviceKind::Gpu) {
      crew.packers.push_back(std::make_unique<Packer>(backend.device, crew.cores));
    }
  }
  // All take from one queue, so a faster card gets more.
  std::list<Thread> threads;
  try {
    while (threads.size() < site.seats && !crew.stopped && crew.next < members) {
      threads.emplace_back([&, number = threads.size()] { serve(crew, number, members, work); });
    }
  } catch (const std::exception&) {
    if (threads.empty()) {
      throw;
    }
    // The system has no more, and compiling needs a few.
    crew.seats = (threads.size() + 1) / 2;
  }
  threads.clear();
  if (crew.failure) {
    std::rethrow_exception(crew.failure);
  }
}

} // namespace gradplan
