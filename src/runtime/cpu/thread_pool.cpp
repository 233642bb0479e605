#include "runtime/cpu/thread_pool.hpp"

#include "core/thread.hpp"
#include "runtime/cpu/processor.hpp"

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <tuple>
#include <vector>

namespace gradplan {
namespace {

/// Longer than the host's work between two launches, and several times the cost of a wake-up.
constexpr std::chrono::microseconds spin_time{200};
constexpr int pauses_between_yields = 128;

template <typename Condition> bool spin_until(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + spin_time;
  do {
    for (int i = 0; i < pauses_between_yields; ++i) {
      if (condition()) {
        return true;
      }
      spin_pause();
    }
    sched_yield(); // On a busy machine the thread that we wait for may need this core.
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

} // namespace

struct ThreadPool::Job {
  Task task = nullptr;
  const void* arguments = nullptr;
  int teams = 0;
  int threads = 1;

  void run_share(int thread) const {
    const KernelFloatMode mode;
    for (int team = thread; team < teams; team += threads) {
      task(arguments, team, teams);
    }
  }
};

void Event::signal() {
  ++signals_;
  if (sleeping_) {
    const std::lock_guard lock(mutex_);
    wake_.notify_one();
  }
}

void Event::wait() {
  const auto signalled = [this] { return signals_ != consumed_; };
  if (!spin_until(signalled)) {
    std::unique_lock lock(mutex_);
    sleeping_ = true;
    wake_.wait(lock, signalled);
    sleeping_ = false;
  }
  ++consumed_;
}

/// The threads of one process, and all that they wait on.
class ThreadPool::Crew {
public:
  // Delegating makes the destructor run, and stop the workers so far, if a thread cannot be started.
  explicit Crew(int threads) : Crew() {
    workers_.reserve(threads);
    for (int number = 1; number < threads; ++number) {
      Worker& worker = *workers_.emplace_back(std::make_unique<Worker>());
      worker.thread.emplace([this, &worker, number] { serve(worker, number); });
    }
  }

  ~Crew() {
    job_ = {};
    for (const auto& worker : workers_) {
      worker->started.signal();
    }
    workers_.clear();
  }

  [[nodiscard]] bool is_inherited() const { return origin_.is_inherited(); }

  void run(const Job& job, int helpers) {
    job_ = job;
    working_ = helpers;
    for (int i = 0; i < helpers; ++i) {
      workers_[i]->started.signal();
    }
    job.run_share(0);
    finished_.wait();
  }

private:
  struct Worker {
    Event started;
    std::optional<Thread> thread;
  };

  Crew() = default;

  void serve(Worker& worker, int number) {
    for (worker.started.wait(); job_.task != nullptr; worker.started.wait()) {
      job_.run_share(number);
      if (--working_ == 0) {
        finished_.signal();
      }
    }
  }

  ProcessOrigin origin_;
  std::vector<std::unique_ptr<Worker>> workers_;
  /// With no task, it tells the workers to end.
  Job job_;
  std::atomic<int> working_ = 0;
  Event finished_;
};

ThreadPool::ThreadPool(int threads)
    : threads_(std::max(threads, 1)), crew_(std::make_unique<Crew>(threads)) {}

ThreadPool::~ThreadPool() {
  forget_inherited_crew();
}

void ThreadPool::forget_inherited_crew() {
  if (crew_ && crew_->is_inherited()) {
    // Destroying its condition variables would wait for threads that only the parent has.
    std::ignore = crew_.release();
  }
}

void ThreadPool::run(Task task, const void* arguments, int teams) {
  const Job job{task, arguments, teams, threads_};
  const int helpers = std::min(teams, threads_) - 1;
  if (helpers <= 0) {
    job.run_share(0);
    return;
  }
  const std::lock_guard lock(run_mutex_);
  forget_inherited_crew();
  if (!crew_) {
    crew_ = std::make_unique<Crew>(threads_);
  }
  crew_->run(job, helpers);
}

} // namespace gradplan
