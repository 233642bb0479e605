#pragma once

#include <cstdint>
#include <string>

namespace gradplan {

/// The processor that this process runs on.
struct Processor {
  std::string name;
  /// Opaque; it differs between processors for which `-march=native` means different things.
  std::string instruction_set;
  int vector_bytes = 16;
  /// As in the name of its GCC, and on x86-64 the highest of the levels from 1 to 4 that it has.
  std::string machine = "aarch64";
  int level = 1;
};

Processor identify_processor();

/// The floating-point mode of kernels, for this thread and until the end of the scope: denormals are
/// flushed, because they can cost a hundred cycles each, and nothing traps.
class KernelFloatMode {
public:
  KernelFloatMode();
  KernelFloatMode(const KernelFloatMode&) = delete;
  KernelFloatMode& operator=(const KernelFloatMode&) = delete;
  ~KernelFloatMode();

private:
  std::uint64_t saved_;
};

/// Tells the core that this thread is spinning.
void spin_pause();

} // namespace gradplan
