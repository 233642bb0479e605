#pragma once

#include "runtime/backend.hpp"

#include <functional>

namespace gradplan {

/// A row-major matrix in a device's memory, and the others of its batch.
struct MatrixView {
  void* first = nullptr;
  /// Scalars from one row to the next, and from one matrix to the next.
  int stride = 0;
  long long batch_stride = 0;
  bool transposed = false;
};

/// `out = left * right`, `batch` times. At most one factor is transposed, and the sizes are those after that.
struct MatrixProduct {
  MatrixView left;
  MatrixView right;
  MatrixView out;
  int rows = 0;
  int depth = 0;
  int columns = 0;
  int batch = 1;
};

/// A library's matrix products, in order with a device's kernels: Eigen's on the host, cuBLAS's on a GPU.
class Algebra {
public:
  virtual ~Algebra() = default;

  virtual void enqueue(const MatrixProduct& product) = 0;
  /// Gives a function that enqueues what `work` does. A GPU records it once, as a graph.
  virtual std::function<void()> record(std::function<void()> work) { return work; }
};

std::unique_ptr<Algebra> open_host_algebra(bool f64);
std::unique_ptr<Algebra> open_gpu_algebra(const Backend& backend, bool tf32);

} // namespace gradplan
