#pragma once

#include "runtime/reference/interpreter.hpp"

#include <gradplan/simulator.hpp>

#include <cstdint>
#include <span>

namespace gradplan {

/// The moments of `samples` draws of one transition. The sd divides by `samples`, so it is 0 for one.
/// A transition that draws nothing is run once.
TransitionSample sample_transition(Interpreter& interpreter, std::span<const double> state,
                                   std::span<const double> action, int samples, std::uint64_t seed,
                                   int step = 0);

} // namespace gradplan
