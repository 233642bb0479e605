#include "runtime/backend.hpp"

#include <gradplan/error.hpp>

#include <cmath>
#include <random>

namespace gradplan {

Backend Backend::open(DeviceKind kind, const Execution& execution) {
  if (kind == DeviceKind::Reference) {
    return {kind, open_cpu(1), true};
  }
  return {kind, kind == DeviceKind::Gpu ? open_gpu(0) : open_cpu(execution.threads),
          execution.precision == Precision::F64};
}

void Backend::require_memory(double bytes, const char* purpose) const {
  constexpr double kMebibyte = 1 << 20;
  // Asking costs a system call, and so little is always there.
  if (bytes < 16 * kMebibyte) {
    return;
  }
  const auto available = static_cast<double>(device->free_bytes());
  if (bytes > available) {
    const auto mebibytes = [](double size) {
      return std::to_string(std::llround(size / kMebibyte)) + " MiB";
    };
    throw Error(Error::Kind::Resource, std::string(purpose) + " needs " + mebibytes(bytes) + " of " +
                                           (kind == DeviceKind::Gpu ? "GPU " : "") + "memory, and " +
                                           mebibytes(available) +
                                           " is free; lower the batch size or the horizon");
  }
}

unsigned stream_seed(std::uint64_t seed, Stream stream) {
  std::seed_seq mixer{static_cast<unsigned>(seed), static_cast<unsigned>(seed >> 32U),
                      static_cast<unsigned>(stream)};
  unsigned word = 0;
  mixer.generate(&word, &word + 1);
  return word;
}

} // namespace gradplan
