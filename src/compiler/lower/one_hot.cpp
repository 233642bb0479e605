#include "compiler/lower/one_hot.hpp"

#include "kernel/arguments.hpp"

#include <numeric>

namespace gradplan {

Value numbering(Graph& graph, const MapPtr& map) {
  std::vector<double> numbers(map->to);
  std::iota(numbers.begin(), numbers.end(), 0);
  return gather(graph.constant(std::move(numbers), ValueKind::Int), map);
}

Value column_numbers(Graph& graph, int rows, int width) {
  return numbering(graph, strided_map({{rows, 0}, {width, 1}}, 0, width));
}

Value column(Value cells, int width, int k) {
  return gather(cells, strided_map({{cells->size / width, width}}, k, cells->size));
}

Value stack(const std::vector<Value>& columns) {
  const int rows = columns[0]->size;
  const int width = static_cast<int>(columns.size());
  const Value numbers = column_numbers(*columns[0]->graph, rows, width);
  Value cells = gather(columns[0], row_map(rows, width));
  for (int k = 1; k < width; ++k) {
    cells = select(equal(numbers, k), gather(columns[k], row_map(rows, width)), cells);
  }
  return cells;
}

Value hard_argmax(Value scores, int width) {
  const MapPtr rows = row_map(scores->size / width, width);
  const Value numbers = column_numbers(*scores->graph, rows->to, width);
  const Value hidden = stop(scores);
  const Value best = gather(reduce(Op::Maximum, hidden, rows), rows);
  const Value ties = less_equal(best, hidden);
  const Value first = reduce(Op::Minimum, select(ties, numbers, width), rows);
  // Where all are NaN, none ties, and the first wins.
  return equal(numbers, gather(scores->risky ? select(less(first, width), first, 0) : first, rows));
}

Value smooth_argmax(Value scores, int width) {
  const Value hard = hard_argmax(scores, width);
  if (scores.is_constant()) {
    return hard;
  }
  const MapPtr rows = row_map(scores->size / width, width);
  const Value sharpness = scores->graph->input(Array::Setting, kernel::Sharpness, 1);
  const Value shifted = scores - gather(reduce(Op::Maximum, stop(scores), rows), rows);
  const Value weights = apply(Op::Exp, sharpness * shifted);
  return apply(Op::Either, hard, weights / gather(sum(weights, rows), rows));
}

} // namespace gradplan
