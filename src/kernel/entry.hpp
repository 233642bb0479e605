#pragma once

// The entry point of a generated kernel. It follows the generated `Model`, and finds the team's memory.

#include "kernel/pack.hpp"

namespace gradplan::kernel {

#ifdef GRADPLAN_TRAINING
using Arguments = TrainArguments;
#else
using Arguments = RolloutArguments;
#endif

GRADPLAN_INLINE void run(const Arguments& arguments, Team team, Slots work, Slots scratch) {
  Model model;
#ifdef GRADPLAN_TRAINING
  train(model, arguments, team, work, scratch);
#else
  simulate(model, arguments, team, work, scratch);
#endif
}

#ifdef __CUDACC_RTC__

GRADPLAN_INLINE void run_block(const Arguments& arguments, int block, int blocks) {
  extern __shared__ Real shared[];
  const Team team{block / kTeamBlocks, blocks / kTeamBlocks};
  const Slots global = tiled(arguments.common.scratch) + team.index * arguments.common.scratch_slots;
  const Slots work = GRADPLAN_WORK_IS_SHARED ? tiled(shared) : global;
  Slots scratch = global + (GRADPLAN_WORK_IS_SHARED ? 0 : GRADPLAN_WORK_SLOTS);
#ifdef GRADPLAN_TRAINING
  scratch = GRADPLAN_STAGED ? work + GRADPLAN_WORK_SLOTS : scratch;
#endif
  run(arguments, team, work, scratch);
}

extern "C" __global__ void __launch_bounds__(kBlockThreads, GRADPLAN_RESIDENT_BLOCKS)
#ifdef GRADPLAN_PACKED
    gradplan_kernel(const PackedBlock* blocks) {
  const PackedBlock block = blocks[blockIdx.x];
  // A copy, so that the compiler knows that no store changes it.
  const Arguments arguments = *static_cast<const Arguments*>(block.arguments);
  const unsigned long long start = nanoseconds();
  run_block(arguments, block.index, block.count);
  if (threadIdx.x == 0) {
    *blocks[blockIdx.x].seconds = 1e-9F * static_cast<float>(nanoseconds() - start);
  }
}
#else
    gradplan_kernel(const GRADPLAN_GRID_CONSTANT Arguments arguments) {
  run_block(arguments, blockIdx.x, gridDim.x);
}
#endif

#else

extern "C" void gradplan_kernel(const Arguments* from, int team, int teams) {
  // A copy, so that the compiler knows that no store changes it.
  const Arguments arguments = *from;
  const Slots work = tiled(arguments.common.scratch) + team * arguments.common.scratch_slots;
  run(arguments, {team, teams}, work, work + GRADPLAN_WORK_SLOTS);
}

#endif

} // namespace gradplan::kernel
