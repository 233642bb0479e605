#include "runtime/cpu/thread_pool.hpp"

#include "core/thread.hpp"
#include "runtime/cpu/processor.hpp"

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <optional>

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

struct ThreadPool::Worker {
  Event started;
  std::optional<Thread> thread;
};

// Delegating makes the destructor run, and stop the workers so far, if a thread cannot be started.
ThreadPool::ThreadPool(int threads) : ThreadPool() {
  workers_.reserve(threads);
  for (int number = 1; number < threads; ++number) {
    Worker& worker = *workers_.emplace_back(std::make_unique<Worker>());
    worker.thread.emplace([this, &worker, number] { serve(worker, number); });
  }
}

ThreadPool::ThreadPool() = default;

ThreadPool::~ThreadPool() {
  job_ = {};
  for (const auto& worker : workers_) {
    worker->started.signal();
  }
  workers_.clear();
}

void ThreadPool::run(Task task, const void* arguments, int teams) {
  const Job job{task, arguments, teams};
  const int helpers = std::min(teams, threads()) - 1;
  if (helpers <= 0) {
    run_share(job, 0);
    return;
  }
  const std::lock_guard lock(run_mutex_);
  job_ = job;
  working_ = helpers;
  for (int i = 0; i < helpers; ++i) {
    workers_[i]->started.signal();
  }
  run_share(job, 0);
  finished_.wait();
}

void ThreadPool::serve(Worker& worker, int number) {
  for (worker.started.wait(); job_.task != nullptr; worker.started.wait()) {
    run_share(job_, number);
    if (--working_ == 0) {
      finished_.signal();
    }
  }
}

void ThreadPool::run_share(const Job& job, int thread) const {
  const KernelFloatMode mode;
  for (int team = thread; team < job.teams; team += threads()) {
    job.task(job.arguments, team, job.teams);
  }
}

} // namespace gradplan
