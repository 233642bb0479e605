#pragma once

#include "compiler/ir/program.hpp"

namespace gradplan {

/// Drops what only differentiation needed, and undoes double complements. Programs that share a node still
/// share its replacement.
Program drop_surrogates(const Program& program);
/// Moves the signs and constant factors of a backward step outwards, where they merge with each other and
/// with additions. That rounds differently, so the nodes of the forward `step` stay as they are.
Program merge_factors(const Program& backward, const Program& step);

} // namespace gradplan
