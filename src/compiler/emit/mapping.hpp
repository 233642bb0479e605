#pragma once

namespace gradplan {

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

  static constexpr int kGridBlockThreads = 256;

  bool operator==(const Mapping&) const = default;

  [[nodiscard]] int block_threads() const { return grid ? kGridBlockThreads : lanes * workers; }
  [[nodiscard]] int scalar_bytes() const { return f64 ? 8 : 4; }
  /// Whether each row of a node this large has its own worker, and so can stay in a register.
  [[nodiscard]] bool owns(int rows) const { return rows <= workers; }
};

} // namespace gradplan
