#pragma once

#include "compiler/ir/program.hpp"

namespace gradplan {

/// Where a dense reduction has many terms in each of far fewer rows than there are `workers`, reduces parts
/// of each row first, and then those parts.
Program split_reductions(const Program& program, int workers);

} // namespace gradplan
