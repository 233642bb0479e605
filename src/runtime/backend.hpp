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

  /// `kind` must not be `Auto`.
  static Backend open(DeviceKind kind, const Execution& execution);

  [[nodiscard]] std::size_t scalar_bytes() const { return f64 ? sizeof(double) : sizeof(float); }
  /// Throws, with the size that is needed, if this much more memory cannot be had.
  void require_memory(double bytes, const char* purpose) const;
};

/// Independent streams of noise under one seed.
enum class Stream : std::uint8_t { Training, Judging, Scoring, Choices };

unsigned stream_seed(std::uint64_t seed, Stream stream);

} // namespace gradplan
