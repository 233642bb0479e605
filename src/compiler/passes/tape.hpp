#pragma once

#include "compiler/ir/program.hpp"

namespace gradplan {

struct Sweeps {
  Program forward;
  Program backward;
  /// Without outputs, unless `split_prologue` has made it.
  Program prologue = {};
};

/// Chooses the fewest values for the forward sweep to keep, such that the backward sweep draws no noise
/// and repeats only cheap work. `forward` keeps its other outputs. Where it saves a quarter of the tape,
/// bools are kept as the bits of one value.
Sweeps split_at_tape(const Program& forward, const Program& backward);

} // namespace gradplan
