#include "compiler/lower/matrices.hpp"

#include "compiler/lower/one_hot.hpp"

#include <gradplan/error.hpp>

#include <string>

namespace gradplan {
namespace {

/// Index maps from the cells of matrices to their rows and columns, and from those to the matrices.
struct Cells {
  explicit Cells(Graph& graph, const MatrixShape& of)
      : shape(of), to_row(row_map(of.count * of.rows, of.columns)),
        to_column(
            strided_map({{of.count, of.columns}, {of.rows, 0}, {of.columns, 1}}, 0, of.count * of.columns)),
        row_to_matrix(row_map(of.count, of.rows)), column_to_matrix(row_map(of.count, of.columns)),
        row_numbers(column_numbers(graph, of.count, of.rows)),
        numbers(column_numbers(graph, of.count * of.rows, of.columns)) {}

  [[nodiscard]] Value outer(Value per_row, Value per_column) const {
    return gather(per_row, to_row) * gather(per_column, to_column);
  }
  /// `weights` transposed times the matrix.
  [[nodiscard]] Value mix_rows(Value weights, Value matrix) const {
    return sum(gather(weights, to_row) * matrix, to_column);
  }

  MatrixShape shape;
  MapPtr to_row;
  MapPtr to_column;
  MapPtr row_to_matrix;
  MapPtr column_to_matrix;
  Value row_numbers;
  /// Each cell's column.
  Value numbers;
};

struct Elimination {
  Value inverse;
  Value determinant;
};

/// Gauss-Jordan with partial pivoting. Rows stay where they are, and are put in order at the end.
Elimination eliminate(Value matrix, const MatrixShape& shape) {
  check_rounds(shape.rows, matrix.is_constant());
  Graph& graph = *matrix->graph;
  const int n = shape.rows;
  const Cells cells(graph, shape);
  Value right = equal(gather(cells.row_numbers, cells.to_row), cells.numbers);
  Value used = graph.literal(0, shape.count * n, ValueKind::Bool);
  Value product = graph.literal(1, shape.count);
  std::vector<Value> pivot_rows;
  for (int k = 0; k < n; ++k) {
    const Value entries = column(matrix, n, k);
    const Value chosen = pivot_rows.emplace_back(hard_argmax(select(used, -1, abs(entries)), n));
    const Value pivot = sum(chosen * entries, cells.row_to_matrix);
    const Value place = gather(sum(chosen * cells.row_numbers, cells.row_to_matrix), cells.row_to_matrix);
    const Value swaps = sum(~used & less(cells.row_numbers, place), cells.row_to_matrix);
    product = guarded(product, pivot) * (1 - 2 * (swaps - 2 * apply(Op::Floor, 0.5 * swaps)));
    for (Value* side : {&matrix, &right}) {
      const Value row = cells.mix_rows(chosen, *side) / gather(pivot, cells.column_to_matrix);
      *side = select(gather(chosen, cells.to_row), gather(row, cells.to_column),
                     *side - cells.outer(entries, row));
    }
    used = used | chosen;
  }
  Value ordered = graph.literal(0, matrix->size);
  for (int k = 0; k < n; ++k) {
    const Value row = gather(cells.mix_rows(pivot_rows[k], right), cells.to_column);
    ordered = select(gather(equal(cells.row_numbers, k), cells.to_row), row, ordered);
  }
  return {ordered, product};
}

} // namespace

void check_rounds(int rounds, bool constant) {
  const int most = constant ? 128 : 32;
  if (rounds > most) {
    throw Error(Error::Kind::Resource, "this operation runs over " + std::to_string(rounds) +
                                           " objects; the limit is " + std::to_string(most));
  }
}

Value times_vector(Value matrix, Value vector, const MatrixShape& shape) {
  const Cells cells(*matrix->graph, shape);
  return sum(matrix * gather(vector, cells.to_column), cells.to_row);
}

Value cholesky(Value matrix, const MatrixShape& shape) {
  check_rounds(shape.rows, matrix.is_constant());
  const int n = shape.rows;
  const Cells cells(*matrix->graph, shape);
  Value factor = matrix->graph->literal(0, matrix->size);
  for (int k = 0; k < n; ++k) {
    const Value entries = column(matrix, n, k);
    const Value root = gather(apply(Op::Sqrt, column(entries, n, k)), cells.row_to_matrix);
    const Value scaled = select(less(cells.row_numbers, k), 0, entries / root);
    factor = select(equal(cells.numbers, k), gather(scaled, cells.to_row), factor);
    matrix = matrix - cells.outer(scaled, scaled);
  }
  return factor;
}

Value inverse(Value matrix, const MatrixShape& shape) {
  return eliminate(matrix, shape).inverse;
}

Value determinant(Value matrix, const MatrixShape& shape) {
  return eliminate(matrix, shape).determinant;
}

/// Greville's method: one more column of the matrix, one more row of the result.
Value pseudo_inverse(Value matrix, const MatrixShape& shape) {
  constexpr double kDependent = 1e-10;
  check_rounds(shape.columns, matrix.is_constant());
  const MatrixShape transposed{shape.count, shape.columns, shape.rows};
  const Cells cells(*matrix->graph, transposed);
  const auto square = [&](Value x) {
    return gather(sum(x * x, cells.column_to_matrix), cells.column_to_matrix);
  };
  Value result = matrix->graph->literal(0, matrix->size);
  for (int k = 0; k < shape.columns; ++k) {
    const Value entries = column(matrix, shape.columns, k);
    const Value weights = times_vector(result, entries, transposed);
    const Value residual = entries - times_vector(matrix, weights, shape);
    const Value length = gather(1 + sum(weights * weights, cells.row_to_matrix), cells.column_to_matrix);
    const Value independent = less(stop(kDependent * square(entries)), stop(square(residual)));
    const Value row =
        select(independent, residual / square(residual), cells.mix_rows(weights, result) / length);
    result = result + cells.outer(equal(cells.row_numbers, k) - weights, row);
  }
  return result;
}

} // namespace gradplan
