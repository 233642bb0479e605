#pragma once

#include "compiler/ir/graph.hpp"

namespace gradplan {

/// Each row's target under a map, as an int.
Value numbering(Graph& graph, const MapPtr& map);
/// The column of each cell of `rows` x `width`.
Value column_numbers(Graph& graph, int rows, int width);
/// Column `k` of rows of `width`.
Value column(Value cells, int width, int k);
/// Rows made of these columns.
Value stack(const std::vector<Value>& columns);
/// Marks the first of the highest scores in each row of `width`. Relaxation leaves it alone.
Value hard_argmax(Value scores, int width);
/// The same, with a softmax to relax it to.
Value smooth_argmax(Value scores, int width);

} // namespace gradplan
