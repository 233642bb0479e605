#pragma once

#include "compiler/ir/program.hpp"

namespace gradplan {

/// The nodes of a backward step that depend on an adjoint, and so cannot be known in the forward sweep.
NodeTable<bool> seeded_nodes(const Program& backward);
/// Takes an adjoint out of each sum whose terms are all multiples of it. What is left is a derivative,
/// which the forward sweep can compute along with the value.
Program hoist_seeds(const Program& backward);

} // namespace gradplan
