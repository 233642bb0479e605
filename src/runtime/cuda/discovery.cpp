#include "runtime/cuda/gpu_device.hpp"
#include "runtime/cuda/nvrtc.hpp"

#include <gradplan/error.hpp>

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace gradplan {
namespace {

/// Throws each time that it cannot be loaded.
const cuda::Driver& system_driver() {
  static const cuda::Driver driver = cuda::Driver::load("libcuda.so.1");
  return driver;
}

const cuda::Driver& usable_driver(bool compiles) {
  if (const std::string why = compiles ? why_no_gpu() : why_no_gpu_driver(); !why.empty()) {
    throw Error(Error::Kind::Resource, "no usable GPU: " + why);
  }
  return system_driver();
}

bool has_device_files() {
  // Under WSL, cards are reached through /dev/dxg.
  constexpr std::array files = {"/dev/nvidiactl", "/proc/driver/nvidia", "/dev/dxg"};
  return std::ranges::any_of(files, [](const char* file) { return access(file, F_OK) == 0; });
}

} // namespace

std::string why_no_gpu_driver() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible != nullptr && (visible[0] == '\0' || visible[0] == '-')) {
    return "CUDA_VISIBLE_DEVICES hides every GPU";
  }
  try {
    system_driver();
  } catch (const Error& error) {
    return std::string("the NVIDIA driver is not installed (") + error.what() + ")";
  }
  if (!has_device_files()) {
    return "the NVIDIA driver's library is installed, but there is no NVIDIA device";
  }
  return "";
}

std::string why_no_gpu() {
  const std::string why = why_no_gpu_driver();
  return why.empty() ? why_no_nvrtc() : why;
}

std::shared_ptr<Device> open_gpu(int ordinal, std::shared_ptr<const Bundle> bundle) {
  const cuda::Driver& driver = usable_driver(!bundle);
  return cuda::open_device(driver, ordinal, std::move(bundle));
}

int count_gpus() {
  return usable_driver(false).count_gpus();
}

} // namespace gradplan
