#pragma once

#include "runtime/device.hpp"

#include <gradplan/execution.hpp>

namespace gradplan {

/// An open device and the precision that it computes in. The reference device keeps its memory on a
/// CPU device, and interprets step programs instead of compiling them.
struct Backend {
  DeviceKind kind = DeviceKind::Reference;
  std::shared_ptr<Device> device;
  bool f64 = true;
  /// CUDA's number for a card, and how many cards the process may use: under MPI, its own.
  int gpu = 0;
  int visible_gpus = 0;

  /// `kind` must not be `Auto`. Of several GPUs it opens the first.
  static Backend open(DeviceKind kind, const Execution& execution) {
    return open_from(nullptr, kind, execution);
  }
  /// With the kernels of a bundle, unless that is null.
  static Backend open_from(const std::shared_ptr<const Bundle>& bundle, DeviceKind kind,
                           const Execution& execution);

  [[nodiscard]] std::size_t scalar_bytes() const { return f64 ? sizeof(double) : sizeof(float); }
  /// Throws, with the size that is needed, if this much more memory cannot be had.
  void require_memory(double bytes, const char* purpose) const;
};

using OpenBackend = std::function<Backend(DeviceKind, const Execution&)>;
using WhyNoGpu = std::string (*)();

/// The GPUs that are asked for by number or by count, if any. Throws if the request contradicts itself.
std::vector<int> named_gpus(const Execution& execution);
/// The device that is asked for, which naming GPUs implies.
DeviceKind named_device(const Execution& execution);

/// Gives the user a warning or a note, if they listen.
inline void warn(const Execution& execution, const std::string& message) {
  if (execution.on_warning) {
    execution.on_warning(message);
  }
}

/// The same execution on one GPU.
Execution on_gpu(Execution execution, int gpu);

/// Independent streams of noise under one seed.
enum class Stream : std::uint8_t { Training, Evaluation, Scoring, Choices };

unsigned stream_seed(std::uint64_t seed, Stream stream);

} // namespace gradplan
