#include "runtime/components.hpp"
#include "runtime/cuda/cublas.hpp"
#include "runtime/cuda/driver.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "runtime/nccl_group.hpp"

#include <array>
#include <optional>

namespace gradplan {
namespace {

int version_of(const cuda::Driver& driver) {
  int version = 0;
  driver.check(driver.version(&version), "read the driver's version");
  return version;
}

/// Makes no context, which would take memory from the card's other users.
std::string describe_gpu(const cuda::Driver& driver, int ordinal) {
  int device = 0;
  std::array<char, 256> name{};
  driver.check(driver.device_get(&device, ordinal), "open the GPU");
  driver.check(driver.device_name(name.data(), name.size() - 1, device), "read the GPU's name");
  const auto attribute = [&](cuda::DeviceAttribute which) {
    int value = 0;
    driver.check(driver.device_attribute(&value, which, device), "read the GPU's properties");
    return value;
  };
  const int architecture = 10 * attribute(cuda::DeviceAttribute::CapabilityMajor) +
                           attribute(cuda::DeviceAttribute::CapabilityMinor);
  const std::string card =
      std::to_string(ordinal) + ": " + name.data() + ", sm_" + std::to_string(architecture) + ", " +
      std::to_string(attribute(cuda::DeviceAttribute::Multiprocessors)) + " multiprocessors";
  try {
    const cuda::Compiler fitting(architecture, version_of(driver));
  } catch (const Error& error) {
    throw Error(error.kind(), card + "; " + error.what());
  }
  return card;
}

void add_driver_and_gpus(std::vector<Component>& components) {
  std::optional<cuda::Driver> driver;
  components.push_back(probe(
      "driver",
      [&] {
        driver = cuda::Driver::load("libcuda.so.1");
        const int version = version_of(*driver);
        return "NVIDIA's, for CUDA " + std::to_string(version / 1000) + '.' +
               std::to_string(version % 1000 / 10);
      },
      "Only GPUs need it. Install NVIDIA's driver for CUDA 12 or later; in a container, also pass the GPU "
      "in."));
  int count = 0;
  const Component any = probe(
      "gpu",
      [&] {
        if (driver) {
          driver->check(driver->init(0), "start the NVIDIA driver");
          driver->check(driver->device_count(&count), "count the GPUs");
        }
        return std::string("the driver sees none");
      },
      "");
  if (count == 0) {
    components.push_back(
        {"gpu", false, driver ? any.detail : "none can be seen without the driver",
         "The CPU plans instead. See that nvidia-smi lists a card, and that CUDA_VISIBLE_DEVICES "
         "does not hide it."});
  }
  for (int ordinal = 0; driver && ordinal < count; ++ordinal) {
    components.push_back(probe(
        "gpu", [&] { return describe_gpu(*driver, ordinal); },
        "Install an NVRTC that knows this card and is no newer than the driver's CUDA."));
  }
}

Component probe_library(const char* name, std::string (*why_not)(), const char* advice) {
  const std::string obstacle = why_not();
  return obstacle.empty() ? Component{name, true, "loads"} : Component{name, false, obstacle, advice};
}

} // namespace

void add_gpu_components(std::vector<Component>& components) {
  add_driver_and_gpus(components);
  components.push_back(probe(
      "nvrtc", [] { return "version " + nvrtc_version(); },
      "Only GPUs need it. Install the CUDA toolkit, 12 or 13, and set CUDA_HOME unless it is in "
      "/usr/local/cuda."));
  components.push_back(probe_library("cublas", cuda::why_no_cublas,
                                     "Only networks on a GPU need it. It comes with the CUDA toolkit."));
  components.push_back(
      probe_library("nccl", why_no_nccl,
                    "Only several GPUs use it. Install NCCL 2, or add its folder to LD_LIBRARY_PATH."));
}

} // namespace gradplan
