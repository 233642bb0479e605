#pragma once

#include "planner/network/blueprint.hpp"
#include "runtime/network/network_rollouts.hpp"

namespace gradplan {

/// Centres and scales a network's inputs by what it met in the first `samples` episodes that `rollouts`
/// watched it play, as its network number `watched`. A `trained` one's first layer is changed to compute what
/// it did.
void normalise(Network& network, const Blueprint& blueprint, const NetworkRollouts& rollouts, int watched,
               int samples, bool trained);

} // namespace gradplan
