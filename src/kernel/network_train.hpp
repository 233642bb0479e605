#pragma once

// The phases of a network's epoch.

#include "kernel/network_fused.hpp"
#include "kernel/network_stepwise.hpp"
#include "kernel/network_update.hpp"

namespace gradplan::kernel {

template <class Model>
GRADPLAN_INLINE void train_networks(Model& model, const NetworkArguments& arguments, Team team, Scalar* near,
                                    Slots work, Slots tape) {
  const Phase phase = arguments.phase;
  if ((phase == Phase::Sweep || phase == Phase::Begin) && arguments.cut == Cut::None && team.index == 0) {
    add_to_ages(arguments);
  }
  if (phase == Phase::Sum || phase == Phase::Update || phase == Phase::SumAndUpdate) {
    update_networks(model, arguments, team);
  } else if constexpr (!Model::kStepwise) {
    sweep_fused(model, arguments, team, near, work, tape);
  } else if (phase == Phase::Activate || phase == Phase::Slope) {
    finish_layer(model, arguments, team);
  } else {
    take_step(model, arguments, team, work);
  }
}

} // namespace gradplan::kernel
