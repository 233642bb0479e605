#pragma once

#include "compiler/ir/graph.hpp"

namespace gradplan {

/// A cheaper value equal to a row-wise operation on these operands, or no value.
Value simplify(Op op, const std::vector<Value>& operands);

} // namespace gradplan
