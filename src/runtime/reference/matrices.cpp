#include "runtime/reference/matrices.hpp"

#include "runtime/reference/fault.hpp"

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <Eigen/QR>

namespace gradplan::reference {
namespace {

using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Eigen::MatrixXd to_eigen(const Matrix& matrix) {
  Eigen::MatrixXd result = Eigen::Map<const RowMajor>(matrix.values.data(), matrix.rows, matrix.columns);
  if (!result.allFinite()) {
    throw Fault("the matrix has an entry that is infinite or NaN");
  }
  return result;
}

Matrix from_eigen(const Eigen::MatrixXd& matrix) {
  Matrix result{.rows = static_cast<int>(matrix.rows()),
                .columns = static_cast<int>(matrix.cols()),
                .values = std::vector<double>(matrix.size())};
  Eigen::Map<RowMajor>(result.values.data(), matrix.rows(), matrix.cols()) = matrix;
  return result;
}

} // namespace

Matrix cholesky(const Matrix& matrix) {
  const Eigen::LLT<Eigen::MatrixXd> factors(to_eigen(matrix));
  if (factors.info() != Eigen::Success) {
    throw Fault("the matrix is not positive definite");
  }
  return from_eigen(factors.matrixL());
}

Matrix inverse(const Matrix& matrix) {
  const Eigen::PartialPivLU<Eigen::MatrixXd> factors(to_eigen(matrix));
  if ((factors.matrixLU().diagonal().array() == 0).any()) {
    throw Fault("the matrix is singular");
  }
  return from_eigen(factors.inverse());
}

Matrix pseudo_inverse(const Matrix& matrix) {
  const Eigen::CompleteOrthogonalDecomposition<Eigen::MatrixXd> factors(to_eigen(matrix));
  const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(matrix.rows, matrix.rows);
  return from_eigen(factors.solve(identity));
}

double determinant(const Matrix& matrix) {
  return Eigen::PartialPivLU<Eigen::MatrixXd>(to_eigen(matrix)).determinant();
}

} // namespace gradplan::reference
