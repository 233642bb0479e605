#pragma once

#include "engine/network/network_evaluator.hpp"
#include "planner/population/network_design.hpp"

namespace gradplan {

/// Centres and scales a network's inputs by what it has read. A `trained` one's first layer is changed to
/// compute what it did.
void normalise(Network& network, const NetworkDesign& design, std::span<const RunningMoments> inputs,
               bool trained);

} // namespace gradplan
