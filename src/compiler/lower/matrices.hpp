#pragma once

#include "compiler/ir/graph.hpp"

namespace gradplan {

/// `count` matrices, each row-major.
struct MatrixShape {
  int count = 1;
  int rows = 0;
  int columns = 0;
};

// Each is written as one round of stages per column, so that it is differentiated, batched and, when
// the matrix is made of non-fluents, computed once like anything else.

/// The lower factor, from the lower triangle.
Value cholesky(Value matrix, const MatrixShape& shape);
Value inverse(Value matrix, const MatrixShape& shape);
Value determinant(Value matrix, const MatrixShape& shape);
/// Has the transposed shape.
Value pseudo_inverse(Value matrix, const MatrixShape& shape);
Value times_vector(Value matrix, Value vector, const MatrixShape& shape);

/// Throws if an operation of this many rounds is past the limit.
void check_rounds(int rounds, bool constant);

} // namespace gradplan
