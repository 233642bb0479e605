#pragma once

#include <string>
#include <vector>

namespace gradplan {

/// The machine's C++ compiler, which builds kernels for the processor that runs them.
class HostCompiler {
public:
  /// Takes GRADPLAN_CXX, or else the first that exists of CXX, c++, g++, clang++ and a c++ beside the running
  /// program. Starts no process.
  HostCompiler();

  /// The program's path; empty if there is none.
  [[nodiscard]] std::string program() const { return command_.empty() ? "" : command_.front(); }
  /// Changes whenever the same source could compile to different code.
  [[nodiscard]] const std::string& identity() const { return identity_; }
  /// The bytes of a shared library. Throws with the compiler's messages, or if there is no compiler.
  [[nodiscard]] std::string compile(const std::string& source) const;

private:
  /// The program and its flags; empty if there is no compiler.
  std::vector<std::string> command_;
  std::string identity_;
  std::string why_missing_;
};

} // namespace gradplan
