#pragma once

// The entry point of a network's kernel. A team's memory is its buffer for rows and weights, its work slots
// and its tape, in that order; on the GPU the first two are in shared memory where they fit.

namespace gradplan::kernel {

GRADPLAN_INLINE void run(const NetworkArguments& arguments, Team team, Slots near, Slots work, Slots tape) {
  Model model;
  Scalar* room = reinterpret_cast<Scalar*>(near.first) - own_lane();
#ifdef GRADPLAN_TRAINING
  train_networks(model, arguments, team, room, work, tape);
#else
  evaluate_networks(model, arguments, team, room, work);
#endif
}

#ifdef __CUDACC_RTC__

extern "C" __global__ void __launch_bounds__(kBlockThreads, GRADPLAN_RESIDENT_BLOCKS)
    gradplan_kernel(const GRADPLAN_GRID_CONSTANT NetworkArguments arguments) {
  extern __shared__ Quad shared[];
  const Team team{static_cast<int>(blockIdx.x), static_cast<int>(gridDim.x)};
  Slots free_shared = tiled(shared);
  Slots free_global = tiled(arguments.common.scratch) + team.index * arguments.common.scratch_slots;
  const auto take = [](Slots& from, long long slots) {
    const Slots taken = from;
    from = from + slots;
    return taken;
  };
  const Slots near = take(Model::kNearIsShared ? free_shared : free_global, arguments.near_slots);
  const Slots work = take(GRADPLAN_WORK_IS_SHARED ? free_shared : free_global, GRADPLAN_WORK_SLOTS);
  run(arguments, team, near, work, free_global);
}

#else

extern "C" void gradplan_kernel(const NetworkArguments* from, int team, int teams) {
  // A copy, so that the compiler knows that no store changes it.
  const NetworkArguments arguments = *from;
  const Slots near = tiled(arguments.common.scratch) + team * arguments.common.scratch_slots;
  const Slots work = near + arguments.near_slots;
  run(arguments, {team, teams}, near, work, work + GRADPLAN_WORK_SLOTS);
}

#endif

} // namespace gradplan::kernel
