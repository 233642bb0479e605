#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace gradplan {

enum class DeviceKind {
  Auto,      ///< Whichever is expected to finish first.
  Cpu,       ///< Generated SIMD code; needs a C++ compiler at run time.
  Gpu,       ///< Generated CUDA; needs the NVIDIA driver and NVRTC.
  Reference, ///< Interpreted in f64; needs nothing.
};

enum class Precision {
  F32,
  F64,
  Auto, ///< F32, unless a trial shows that its rounding hides what the actions do.
};

class Ranks;

/// Where and how kernels run.
struct Execution {
  DeviceKind device = DeviceKind::Auto;
  Precision precision = Precision::F32;
  /// 0 means every core that the process may use.
  int threads = 0;
  std::uint64_t seed = 0;
  /// Receives warnings and notes, such as why the GPU was not used. The library never prints.
  std::function<void(const std::string&)> on_warning = {};
  /// The GPUs that share the work, by CUDA's numbers; one may be named twice. They turn `Auto` into `Gpu`,
  /// and are an error with any other device.
  std::vector<int> gpus = {};
  /// The same for the first so many. With neither, `Gpu` takes the first, and `Auto` as many as pay, or the
  /// first if the search begins on the CPU.
  int gpu_count = 0;
  /// Internal: the other processes of a `gradplan-mpi` job. Leave it null.
  Ranks* ranks = nullptr;
};

} // namespace gradplan
