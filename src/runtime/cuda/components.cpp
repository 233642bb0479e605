#include "runtime/components.hpp"
#include "runtime/cuda/cublas.hpp"
#include "runtime/cuda/driver.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "runtime/nccl_group.hpp"

#include <optional>

namespace gradplan {
namespace {

/// Makes no context, which would take memory from the card's other users.
std::string describe_gpu(const cuda::Driver& driver, int ordinal) {
  const cuda::GpuProperties gpu = driver.properties(ordinal);
  const std::string card = std::to_string(ordinal) + ": " + gpu.name + ", sm_" +
                           std::to_string(gpu.architecture) + ", " + std::to_string(gpu.multiprocessors) +
                           " multiprocessors";
  try {
    const cuda::Compiler fitting(gpu.architecture, driver.cuda_version());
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
        const int version = driver->cuda_version();
        return "NVIDIA's, for CUDA " + std::to_string(version / 1000) + '.' +
               std::to_string(version % 1000 / 10);
      },
      "Only GPUs need it. Install NVIDIA's driver for CUDA 12 or later; in a container, also pass the GPU "
      "in."));
  int count = 0;
  const Component any = probe(
      "gpu",
      [&] {
        count = driver ? driver->count_gpus() : 0;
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

} // namespace

void add_gpu_components(std::vector<Component>& components) {
  add_driver_and_gpus(components);
  components.push_back(probe(
      "nvrtc", [] { return "version " + nvrtc_version(); },
      "Only GPUs need it. Install the CUDA toolkit, 12 or 13, and set CUDA_HOME unless it is in "
      "/usr/local/cuda."));
  components.push_back(probe(
      "cublas",
      [] {
        cuda::Cublas::installed();
        return "loads";
      },
      "Only networks on a GPU need it. It comes with the CUDA toolkit."));
  const std::string no_nccl = why_no_nccl();
  components.push_back(
      no_nccl.empty()
          ? Component{"nccl", true, "loads"}
          : Component{"nccl", false, no_nccl,
                      "Only several GPUs use it. Install NCCL 2, or add its folder to LD_LIBRARY_PATH."});
}

} // namespace gradplan
