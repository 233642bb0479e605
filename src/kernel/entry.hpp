#pragma once

// The entry point of a generated kernel. It follows the generated `Model`, and finds the team's memory.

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
  simulate(model, arguments, team, work);
#endif
}

#ifdef __CUDACC_RTC__

extern "C" __global__ void __launch_bounds__(kBlockThreads, GRADPLAN_RESIDENT_BLOCKS)
    gradplan_kernel(const __grid_constant__ Arguments arguments) {
  extern __shared__ Scalar shared[];
  const Team team{static_cast<int>(blockIdx.x) / kTeamBlocks, static_cast<int>(gridDim.x) / kTeamBlocks};
  const Slots global = tiled(arguments.common.scratch) + team.index * arguments.common.scratch_slots;
  const Slots work = GRADPLAN_WORK_IS_SHARED ? tiled(shared) : global;
  Slots scratch = global + (GRADPLAN_WORK_IS_SHARED ? 0 : GRADPLAN_WORK_SLOTS);
#ifdef GRADPLAN_TRAINING
  scratch = GRADPLAN_STAGED ? work + GRADPLAN_WORK_SLOTS : scratch;
#endif
  run(arguments, team, work, scratch);
}

#else

extern "C" void gradplan_kernel(const Arguments* from, int team, int teams) {
  // A copy, so that the compiler knows that no store changes it.
  const Arguments arguments = *from;
  const Slots work = tiled(arguments.common.scratch) + team * arguments.common.scratch_slots;
  run(arguments, {team, teams}, work, work + GRADPLAN_WORK_SLOTS);
}

#endif

} // namespace gradplan::kernel
