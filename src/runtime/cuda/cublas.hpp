#pragma once

#include "runtime/cuda/driver.hpp"
#include "runtime/cuda/toolkit.hpp"

/// The part of cuBLAS that we use, declared here so that the build needs no toolkit.
namespace gradplan::cuda {

/// Each call returns 0 on success.
struct Cublas {
  using Handle = struct OpaqueCublas*;
  enum class Operation : int { Plain = 0, Transposed = 1 };
  enum class Type : int { F32 = 0, F64 = 1 };
  enum class Compute : int { F32 = 68, F64 = 70, Tf32 = 77 };
  static constexpr int kDefaultAlgorithm = -1;

  /// It stays loaded. Throws if none that suits is installed.
  static Cublas load(const Target& target);
  /// Throws `Error::Kind::Resource` unless the call succeeded. `action` completes "cannot ...".
  void check(int status, const char* action) const;

  std::string file;
  int (*create)(Handle*);
  int (*destroy)(Handle);
  int (*set_stream)(Handle, Stream);
  int (*set_workspace)(Handle, void* workspace, std::size_t bytes);
  const char* (*status_string)(int status);
  /// Its matrices are column-major.
  int (*multiply)(Handle, Operation, Operation, int m, int n, int k, const void* alpha, const void* a, Type,
                  int a_stride, long long a_batch_stride, const void* b, Type, int b_stride,
                  long long b_batch_stride, const void* beta, void* c, Type, int c_stride,
                  long long c_batch_stride, int batch, Compute, int algorithm);
};

} // namespace gradplan::cuda
