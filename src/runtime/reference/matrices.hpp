#pragma once

#include <vector>

namespace gradplan::reference {

struct Matrix {
  int rows = 0;
  int columns = 0;
  /// Row by row.
  std::vector<double> values;

  [[nodiscard]] double at(int row, int column) const { return values[(row * columns) + column]; }
};

/// The lower factor, from the lower triangle. A `Fault` unless the matrix is positive definite.
Matrix cholesky(const Matrix& matrix);
/// A `Fault` if the matrix is singular.
Matrix inverse(const Matrix& matrix);
/// Moore-Penrose; as many rows as `matrix` has columns.
Matrix pseudo_inverse(const Matrix& matrix);
double determinant(const Matrix& matrix);

} // namespace gradplan::reference
