#include "runtime/cuda/cublas.hpp"

#include <gradplan/error.hpp>

namespace gradplan::cuda {

Cublas Cublas::load(const Target& target) {
  Cublas cublas{};
  const auto bind = [&](const SharedLibrary& code) {
    code.bind(cublas.create, "cublasCreate_v2");
    code.bind(cublas.destroy, "cublasDestroy_v2");
    code.bind(cublas.set_stream, "cublasSetStream_v2");
    code.bind(cublas.set_workspace, "cublasSetWorkspace_v2");
    code.bind(cublas.status_string, "cublasGetStatusString");
    code.bind(cublas.multiply, "cublasGemmStridedBatchedEx");
    cublas.file = code.path();
  };
  open_for_target("cuBLAS", "libcublas.so", target, bind).keep_loaded();
  return cublas;
}

void Cublas::check(int status, const char* action) const {
  if (status != 0) {
    throw Error(Error::Kind::Resource, std::string("cannot ") + action + ": " + status_string(status));
  }
}

} // namespace gradplan::cuda
