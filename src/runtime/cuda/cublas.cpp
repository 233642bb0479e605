#include "runtime/cuda/cublas.hpp"

#include "runtime/cuda/toolkit.hpp"

#include <gradplan/error.hpp>

namespace gradplan::cuda {

const Cublas& Cublas::installed() {
  static const Cublas loaded = [] {
    Cublas cublas{};
    const auto bind = [&](const SharedLibrary& code, const std::string& /*folder*/) {
      code.bind(cublas.create, "cublasCreate_v2");
      code.bind(cublas.destroy, "cublasDestroy_v2");
      code.bind(cublas.set_stream, "cublasSetStream_v2");
      code.bind(cublas.set_workspace, "cublasSetWorkspace_v2");
      code.bind(cublas.status_string, "cublasGetStatusString");
      code.bind(cublas.multiply, "cublasGemmStridedBatchedEx");
    };
    if (!load_from_toolkit({"libcublas.so.13", "libcublas.so.12"}, bind)) {
      throw Error(
          Error::Kind::Resource,
          "cuBLAS (libcublas.so.13 or .12) was not found: install the CUDA toolkit, or set CUDA_HOME to it");
    }
    return cublas;
  }();
  return loaded;
}

void Cublas::check(int status, const char* action) const {
  if (status != 0) {
    throw Error(Error::Kind::Resource, std::string("cannot ") + action + ": " + status_string(status));
  }
}

} // namespace gradplan::cuda
