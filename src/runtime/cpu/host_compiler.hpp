#pragma once

#include <memory>
#include <mutex>
#include <string>

namespace gradplan {

class Toolchain;
struct ProcessorTarget;

/// The bytes of a shared library for a processor that may be elsewhere. One of another kind needs GCC's cross
/// compiler for it.
std::string compile_for(const ProcessorTarget& target, const std::string& source);

/// The machine's C++ compiler, which builds kernels for the processor that runs them. One that cannot build
/// even an empty kernel is tried without glibc's vector maths, and then gives way to the next.
class HostCompiler {
public:
  /// It asks for the language that kernels are written in, and no more.
  static constexpr const char* kEmptyKernel =
      "extern \"C\" void gradplan_kernel() { if constexpr (true) {} }\n";

  /// Takes GRADPLAN_CXX, or else the first that exists of CXX, c++, g++, clang++ and a c++ beside the running
  /// program. Starts no process. Without an `architecture`, it builds for this very processor.
  explicit HostCompiler(std::string architecture = "");

  /// The path of the program that is in use; empty if there is none.
  [[nodiscard]] std::string program() const;
  /// Changes whenever the same source could compile to different code.
  [[nodiscard]] const std::string& identity() const { return identity_; }
  /// The bytes of a shared library. Throws with the compiler's messages, or if there is no compiler.
  [[nodiscard]] std::string compile(const std::string& source) const;

private:
  [[nodiscard]] std::shared_ptr<const Toolchain> toolchain() const;
  /// The first that can build an empty kernel, if any. It is the one in use from then on.
  std::shared_ptr<const Toolchain> find_working_toolchain() const;

  std::string architecture_;
  mutable std::mutex mutex_;
  /// Null if there is no compiler.
  mutable std::shared_ptr<const Toolchain> toolchain_;
  std::string identity_;
  std::string why_missing_;
};

} // namespace gradplan
