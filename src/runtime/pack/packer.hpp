#pragma once

#include "runtime/cpu/thread.hpp"
#include "runtime/pack/arena.hpp"
#include "runtime/pack/gate.hpp"
#include "runtime/pack/packed_launch.hpp"

#include <condition_variable>
#include <exception>

namespace gradplan {

/// Gathers the errands of many planners, each on its own thread, and sends those of one kernel to the GPU
/// together. The planners take turns on the cores: one holds a place in `cores` except while it waits here.
class Packer {
public:
  Packer(std::shared_ptr<Device> gpu, Gate& cores);
  Packer(const Packer&) = delete;
  Packer& operator=(const Packer&) = delete;
  /// Every member must have left.
  ~Packer();

  [[nodiscard]] Device& gpu() const { return *gpu_; }
  Arena& arena() { return arena_; }

  /// Members are counted, so that a launch need not wait once they all do.
  void join();
  void leave();
  /// Returns when it is done. The thread's clock has then moved on by the errand's own time alone.
  void run(Errand& errand);

private:
  struct Waiter {
    Errand* errand = nullptr;
    std::exception_ptr failure;
    Gate::Ticket ticket;
  };

  void serve();
  /// Takes out those that go to the GPU together.
  static std::vector<Waiter*> take_batch(std::vector<Waiter*>& backlog);

  std::shared_ptr<Device> gpu_;
  Gate& cores_;
  Arena arena_;
  PackedLauncher launcher_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Waiter*> arrived_;
  int members_ = 0;
  int waiting_ = 0;
  bool closing_ = false;
  /// Last, so that it ends first.
  Thread server_;
};

} // namespace gradplan
