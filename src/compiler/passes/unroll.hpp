#pragma once

#include "compiler/ir/program.hpp"

namespace gradplan {

/// How many one-row nodes `unroll` would make.
double unrolled_size(const Program& program);
/// Grounds a small program, so that its state can live in registers. Every node gets one row.
Program unroll(const Program& program);

} // namespace gradplan
