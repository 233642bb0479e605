#include "runtime/algebra.hpp"

#include <Eigen/Core>

namespace gradplan {
namespace {

template <class Scalar> class HostAlgebra final : public Algebra {
public:
  void enqueue(const MatrixProduct& product) override {
    for (int index = 0; index < product.batch; ++index) {
      auto out = view(product.out, index, product.rows, product.columns);
      if (product.left.transposed) {
        out.noalias() = view(product.left, index, product.depth, product.rows).transpose() *
                        view(product.right, index, product.depth, product.columns);
      } else if (product.right.transposed) {
        out.noalias() = view(product.left, index, product.rows, product.depth) *
                        view(product.right, index, product.columns, product.depth).transpose();
      } else {
        out.noalias() = view(product.left, index, product.rows, product.depth) *
                        view(product.right, index, product.depth, product.columns);
      }
    }
  }

private:
  using Matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using View = Eigen::Map<Matrix, Eigen::Unaligned, Eigen::OuterStride<>>;

  static View view(const MatrixView& matrix, int index, int rows, int columns) {
    return {static_cast<Scalar*>(matrix.first) + index * matrix.batch_stride, rows, columns,
            Eigen::OuterStride<>(matrix.stride)};
  }
};

} // namespace

std::unique_ptr<Algebra> open_host_algebra(bool f64) {
  if (f64) {
    return std::make_unique<HostAlgebra<double>>();
  }
  return std::make_unique<HostAlgebra<float>>();
}

} // namespace gradplan
