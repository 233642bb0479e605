#include "runtime/algebra.hpp"
#include "runtime/cuda/cublas.hpp"
#include "runtime/cuda/gpu_device.hpp"
#include "runtime/cuda/graph.hpp"

namespace gradplan {
namespace {

using cuda::Cublas;

/// What cuBLAS's manual advises for Hopper. With its own workspace, a graph would gain allocation nodes.
constexpr std::size_t kWorkspaceBytes = std::size_t{32} << 20U;

class GpuAlgebra final : public Algebra {
public:
  GpuAlgebra(const Backend& backend, bool tf32)
      : session_(cuda::session_of(*backend.device)), workspace_(backend.device->allocate(kWorkspaceBytes)),
        type_(backend.f64 ? Cublas::Type::F64 : Cublas::Type::F32),
        compute_(backend.f64 ? Cublas::Compute::F64 : (tf32 ? Cublas::Compute::Tf32 : Cublas::Compute::F32)) {
    const cuda::Session::Scope scope(*session_);
    cublas_.check(cublas_.create(&handle_), "start cuBLAS");
    owner_ = session_->own(cublas_.destroy, handle_);
    // Setting the stream resets the workspace, so it comes first.
    cublas_.check(cublas_.set_stream(handle_, session_->stream()), "start cuBLAS");
    cublas_.check(cublas_.set_workspace(handle_, workspace_->address(), kWorkspaceBytes), "start cuBLAS");
  }

  /// A row-major product is the column-major one with its factors swapped.
  void enqueue(const MatrixProduct& product) override {
    static constexpr float kFloats[2] = {0, 1};
    static constexpr double kDoubles[2] = {0, 1};
    const auto number = [&](int value) {
      return type_ == Cublas::Type::F64 ? static_cast<const void*>(kDoubles + value) : kFloats + value;
    };
    const auto operation = [](const MatrixView& view) {
      return view.transposed ? Cublas::Operation::Transposed : Cublas::Operation::Plain;
    };
    const auto& [left, right, out, rows, depth, columns, batch] = product;
    const cuda::Session::Scope scope(*session_);
    cublas_.check(cublas_.multiply(handle_, operation(right), operation(left), columns, rows, depth,
                                   number(1), right.first, type_, right.stride, right.batch_stride,
                                   left.first, type_, left.stride, left.batch_stride, number(0), out.first,
                                   type_, out.stride, out.batch_stride, batch, compute_,
                                   Cublas::kDefaultAlgorithm),
                  "multiply with cuBLAS");
  }

  std::function<void()> record(std::function<void()> work) override {
    return cuda::capture_graph(session_, work);
  }

private:
  std::shared_ptr<const cuda::Session> session_;
  Cublas cublas_ = Cublas::load({session_->properties().architecture, session_->driver().cuda_version()});
  std::unique_ptr<Buffer> workspace_;
  Cublas::Handle handle_ = nullptr;
  std::shared_ptr<void> owner_;
  Cublas::Type type_;
  Cublas::Compute compute_;
};

} // namespace

std::unique_ptr<Algebra> open_gpu_algebra(const Backend& backend, bool tf32) {
  return std::make_unique<GpuAlgebra>(backend, tf32);
}

} // namespace gradplan
