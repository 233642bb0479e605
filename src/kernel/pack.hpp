#pragma once

// What the host and the GPU agree on when the launches of many planners go out as one.

namespace gradplan::kernel {

/// A block's arguments, index and grid size, as they would be in its planner's own launch.
struct PackedBlock {
  const void* arguments;
  /// Receives how long it ran, the only time that is charged to its planner's budget.
  float* seconds;
  int index;
  int count;
};

/// Copies `bytes`, and fills with zeros from there up to `end`. Both addresses are aligned to 16 bytes.
struct Move {
  void* to;
  const void* from;
  unsigned bytes;
  unsigned end;
};

#ifdef GRADPLAN_MOVER

/// A block for each move, which costs far less than a call of the driver does.
extern "C" __global__ void gradplan_kernel(const Move* moves) {
  const Move move = moves[blockIdx.x];
  const unsigned whole = move.bytes / sizeof(uint4);
  for (unsigned at = threadIdx.x; at < whole; at += blockDim.x) {
    static_cast<uint4*>(move.to)[at] = static_cast<const uint4*>(move.from)[at];
  }
  for (unsigned at = whole * sizeof(uint4) + threadIdx.x; at < move.end; at += blockDim.x) {
    static_cast<char*>(move.to)[at] = at < move.bytes ? static_cast<const char*>(move.from)[at] : 0;
  }
}

#endif

} // namespace gradplan::kernel
