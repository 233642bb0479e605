#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

namespace gradplan {

/// A counter that one thread waits on. It spins first, since a launch may last only microseconds.
class alignas(64) Event {
public:
  void signal();
  /// Returns at the next signal that has not been waited for yet.
  void wait();

private:
  std::atomic<std::uint32_t> signals_ = 0;
  std::atomic<bool> sleeping_ = false;
  std::uint32_t consumed_ = 0;
  std::mutex mutex_;
  std::condition_variable wake_;
};

/// Threads that stay alive between launches. The caller works as team 0.
class ThreadPool {
public:
  using Task = void (*)(const void* arguments, int team, int teams);

  explicit ThreadPool(int threads);
  ~ThreadPool();

  [[nodiscard]] int threads() const { return static_cast<int>(workers_.size()) + 1; }
  /// Runs `task` once for each team, in the kernels' floating-point mode. Up to `threads()` teams run
  /// at once. Callers on several threads take turns.
  void run(Task task, const void* arguments, int teams);

private:
  struct Worker;
  struct Job {
    Task task = nullptr;
    const void* arguments = nullptr;
    int teams = 0;
  };

  ThreadPool();
  void serve(Worker& worker, int number);
  void run_share(const Job& job, int thread) const;

  std::vector<std::unique_ptr<Worker>> workers_;
  std::mutex run_mutex_;
  /// With no task, it tells the workers to end.
  Job job_;
  std::atomic<int> working_ = 0;
  Event finished_;
};

} // namespace gradplan
