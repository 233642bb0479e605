#pragma once

#include <algorithm>

namespace gradplan {

constexpr int kWarp = 32;
constexpr int kMostNoiseBlocks = 8;

/// How a kernel is mapped to a device's threads and vector lanes; see kernel/platform.hpp.
struct Mapping {
  bool gpu = false;
  bool f64 = false;
  /// Rollouts in a tile, and workers that share the rows of its stages.
  int lanes = 1;
  int workers = 1;
  /// Whether the team is the whole grid, in blocks of `kGridBlockThreads`.
  bool grid = false;
  /// Blocks that should fit on a multiprocessor, which bounds a thread's registers.
  int resident_blocks = 1;
  /// Whether the program is grounded first.
  bool unrolled = false;
  /// Whether slots may lie in a block's shared memory.
  bool shared_memory = true;
  /// Neighbouring lanes that one of a GPU's threads computes.
  int thread_lanes = 1;

  static constexpr int kGridBlockThreads = 256;

  bool operator==(const Mapping&) const = default;

  [[nodiscard]] int worker_threads() const { return lanes / thread_lanes; }
  [[nodiscard]] int block_threads() const { return grid ? kGridBlockThreads : worker_threads() * workers; }
  [[nodiscard]] int scalar_bytes() const { return f64 ? 8 : 4; }
  /// Of each of a GPU's threads.
  [[nodiscard]] int registers() const { return std::min(65536 / (block_threads() * resident_blocks), 255); }
  /// How many values that are the same in every step a thread keeps in them.
  [[nodiscard]] int most_kept() const {
    return gpu ? std::max(registers() - 20 - 20 * thread_lanes, 0) / (f64 ? 3 : 2) * 5 / 4 : 0;
  }
  /// Whether each row of a node this large has its own worker, and so can stay in a register.
  [[nodiscard]] bool owns(int rows) const { return rows <= workers; }
};

} // namespace gradplan
