#pragma once

#include "core/clock.hpp"
#include "core/semaphore.hpp"
#include "core/thread.hpp"
#include "runtime/pack/arena.hpp"
#include "runtime/pack/packed_launch.hpp"

#include <condition_variable>
#include <exception>

namespace gradplan {

/// Gathers the requests of many planners, each on its own thread, and sends those of one kernel to the GPU
/// together. The planners take turns on the cores: one holds a place in `cores` except while it waits here.
class Packer {
public:
  Packer(std::shared_ptr<Device> gpu, Semaphore& cores);
  Packer(const Packer&) = delete;
  Packer& operator=(const Packer&) = delete;
  /// Every member must have left.
  ~Packer();

  [[nodiscard]] Device& gpu() const { return *gpu_; }
  Arena& arena() { return arena_; }

  /// Members are counted, so that a launch can start as soon as all of them are waiting.
  void join();
  void leave();
  /// Returns when it is done. The time spent waiting for other members is excluded from `clock`, so that a
  /// packed planner spends its budget, and sizes its launches, as it would alone.
  void run(LaunchRequest& request, Clock& clock);

private:
  struct Waiter {
    LaunchRequest* request = nullptr;
    std::exception_ptr failure;
    Semaphore::Ticket ticket;
  };

  void serve();
  /// Removes and returns the requests that can share one launch.
  static std::vector<Waiter*> take_batch(std::vector<Waiter*>& backlog);

  std::shared_ptr<Device> gpu_;
  Semaphore& cores_;
  Arena arena_;
  PackedLauncher launcher_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Waiter*> arrived_;
  int members_ = 0;
  int waiting_ = 0;
  bool closing_ = false;
  /// Declared last, so that it is joined before the other members are destroyed.
  Thread server_;
};

} // namespace gradplan
