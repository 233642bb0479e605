#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>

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

/// Threads that stay alive between launches. The caller works as team 0. A child of `fork()` starts its own.
class ThreadPool {
public:
  using Task = void (*)(const void* arguments, int team, int teams);

  explicit ThreadPool(int threads);
  ~ThreadPool();

  [[nodiscard]] int threads() const { return threads_; }
  /// Runs `task` once for each team, in the kernels' floating-point mode. Up to `threads()` teams run
  /// at once. Callers on several threads take turns.
  void run(Task task, const void* arguments, int teams);

private:
  struct Job;
  class Crew;

  void forget_inherited_crew();

  int threads_;
  std::mutex run_mutex_;
  std::unique_ptr<Crew> crew_;
};

} // namespace gradplan
