#include "runtime/backend.hpp"

#include <gradplan/error.hpp>

#include <algorithm>
#include <cmath>
#include <random>

namespace gradplan {

Backend Backend::open_from(const std::shared_ptr<const Bundle>& bundle, DeviceKind kind,
                           const Execution& execution) {
  if (kind == DeviceKind::Reference) {
    return {kind, open_cpu(1), true};
  }
  const bool f64 = execution.precision == Precision::F64;
  if (kind != DeviceKind::Gpu) {
    return {kind, open_cpu(execution.threads, 1, bundle), f64};
  }
  const int gpu = execution.gpus.empty() ? 0 : execution.gpus.front();
  return {kind, open_gpu(gpu, bundle), f64, gpu, count_gpus()};
}

std::vector<int> named_gpus(const Execution& execution) {
  constexpr int kMostGpus = 1024;
  const auto require = [](bool holds, const std::string& message) {
    if (!holds) {
      throw Error(Error::Kind::Usage, message);
    }
  };
  std::vector<int> gpus = execution.gpus;
  const int count = execution.gpu_count;
  require(count >= 0 && std::max<std::int64_t>(count, std::ssize(gpus)) <= kMostGpus,
          "the number of GPUs must be from 1 to " + std::to_string(kMostGpus));
  require(std::ranges::all_of(gpus, [](int gpu) { return gpu >= 0; }), "GPUs are numbered from 0");
  require(gpus.empty() || count == 0 || count == std::ssize(gpus),
          "the number of GPUs differs from the number that are named");
  for (int gpu = static_cast<int>(gpus.size()); gpu < count; ++gpu) {
    gpus.push_back(gpu);
  }
  require(gpus.empty() || execution.device == DeviceKind::Auto || execution.device == DeviceKind::Gpu,
          "GPUs are asked for, and so is another device");
  return gpus;
}

DeviceKind named_device(const Execution& execution) {
  return named_gpus(execution).empty() ? execution.device : DeviceKind::Gpu;
}

Execution on_gpu(Execution execution, int gpu) {
  execution.gpus = {gpu};
  execution.gpu_count = 0;
  return execution;
}

void Backend::require_memory(double bytes, const char* purpose) const {
  constexpr double kMebibyte = 1 << 20;
  // Asking costs a system call, and an amount this small is always available.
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
