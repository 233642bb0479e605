#pragma once

#include "compiler/ir/program.hpp"

namespace gradplan {

/// A flag for each row of a node.
using RowMask = std::vector<char>;

/// The rows that an input from `array` can reach, in this step or through the state.
NodeTable<RowMask> reached_rows(const Program& program, Array array);
/// The rows that an output depends on, in this step or through the state.
NodeTable<RowMask> live_rows(const Program& program);
/// Whether a row of a row-wise node depends on that row of one operand, given the constant ones.
bool depends(Value node, int operand, int row);
/// For each row of the states in turn, its part, numbered from 0. The next states of different parts have no
/// input in common.
std::vector<int> independent_parts(const Program& program);
std::vector<int> set_rows(const RowMask& mask);

/// The nodes that a parameter, or a node already `reached`, reaches along the edges that `passes` accepts,
/// through the state too.
NodeTable<bool> reached_nodes(const Program& program, const std::function<bool(Value user)>& passes,
                              NodeTable<bool> reached = {});

} // namespace gradplan
