#pragma once

#include "compiler/ir/program.hpp"

namespace gradplan {

/// Reverse mode over one step whose first output is its reward. The result runs backwards in time: it
/// carries the states' adjoints, seeds the reward with the weight setting, and outputs the gradient of
/// each parameter that has one. It still reads the forward step's inputs; see `split_at_tape`.
/// Other outputs are a network's features, and are seeded with the feedback.
/// With `by_start` it keeps the adjoint of every real state, which ends as the gradient by the start state.
Program differentiate(const Program& step, bool by_start = false);

} // namespace gradplan
