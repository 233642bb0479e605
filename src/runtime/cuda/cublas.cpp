#include "runtime/cuda/cublas.hpp"

#include "core/shared_library.hpp"
#include "runtime/cuda/toolkit.hpp"

#include <gradplan/error.hpp>

namespace gradplan::cuda {
namespace {

Cublas load_from(const std::string& path) {
  SharedLibrary code = SharedLibrary::open(path);
  Cublas cublas{};
  code.bind(cublas.create, "cublasCreate_v2");
  code.bind(cublas.destroy, "cublasDestroy_v2");
  code.bind(cublas.set_stream, "cublasSetStream_v2");
  code.bind(cublas.set_workspace, "cublasSetWorkspace_v2");
  code.bind(cublas.status_string, "cublasGetStatusString");
  code.bind(cublas.multiply, "cublasGemmStridedBatchedEx");
  code.keep_loaded();
  return cublas;
}

Cublas search() {
  for (const char* name : {"libcublas.so.13", "libcublas.so.12"}) {
    for (const std::string& folder : toolkit_folders()) {
      try {
        return load_from(folder + name);
      } catch (const Error&) {
        continue;
      }
    }
  }
  throw Error(
      Error::Kind::Resource,
      "cuBLAS (libcublas.so.13 or .12) was not found: install the CUDA toolkit, or set CUDA_HOME to it");
}

} // namespace

const Cublas& Cublas::installed() {
  static const Cublas cublas = search();
  return cublas;
}

void Cublas::check(int status, const char* action) const {
  if (status != 0) {
    throw Error(Error::Kind::Resource, std::string("cannot ") + action + ": " + status_string(status));
  }
}

std::string why_no_cublas() {
  try {
    Cublas::installed();
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

} // namespace gradplan::cuda
