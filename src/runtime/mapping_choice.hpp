#pragma once

#include "compiler/emit/mapping.hpp"
#include "compiler/ir/program.hpp"
#include "runtime/backend.hpp"

namespace gradplan {

class GpuCostModel;

/// How to map `rollouts` rollouts of a step to a back end. It follows from sizes alone, never from a
/// measurement, since it decides the order of sums and so the bits of a result. The rollouts come in so many
/// equal `groups`, which share no tile.
Mapping choose_mapping(const Program& step, const Backend& backend, int rollouts, int groups = 1);
/// Those that a GPU chooses from.
std::vector<Mapping> gpu_mappings(const Program& step, const Backend& backend, int rollouts, int groups = 1);
/// What the cost model expects one step of all rollouts to take, under the mapping that it chooses.
double gpu_step_cycles(GpuCostModel& model, const Backend& backend, int rollouts);
/// A GPU mapping with the residency that suits this many rollouts.
Mapping gpu_mapping(const Backend& backend, int rollouts, int lanes, int workers, bool unrolled,
                    int thread_lanes = 1);

} // namespace gradplan
