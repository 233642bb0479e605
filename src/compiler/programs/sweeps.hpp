#pragma once

#include "compiler/passes/tape.hpp"

namespace gradplan {

/// From a step whose first output is its reward to the two sweeps of its gradient. Every one of the
/// `parameters` gets a gradient. Without `with_reward` the forward sweep does only what that needs.
/// Where several `samples` share a plan, the sweeps get a prologue if that saves enough.
Sweeps make_sweeps(const Program& step, int parameters, bool with_reward, int samples = 1);
/// The same for a step with any outputs, which the forward sweep all keeps. The gradient is that of its
/// `kernel::Reward`, and the backward sweep's states end as the gradient by the start state. If it is
/// `seeded`, the gradient is that of the record instead, weighted by the feedback.
Sweeps make_rollout_sweeps(const Program& step, int parameters, bool seeded = false);

} // namespace gradplan
