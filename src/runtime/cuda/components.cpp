#include "runtime/components.hpp"
#include "runtime/cuda/cublas.hpp"
#include "runtime/cuda/driver.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "runtime/nccl_group.hpp"

#include <algorithm>
#include <optional>

namespace gradplan {
namespace {

/// Makes no context, which would take memory from the card's other users.
std::string describe_gpu(const cuda::Driver& driver, int ordinal, std::vector<cuda::Target>& usable) {
  const cuda::GpuProperties gpu = driver.properties(ordinal);
  const std::string card = std::to_string(ordinal) + ": " + gpu.name + ", sm_" +
                           std::to_string(gpu.architecture) + ", " + std::to_string(gpu.multiprocessors) +
                           " multiprocessors";
  try {
    const cuda::Compiler fitting(gpu.architecture, driver.cuda_version());
  } catch (const Error& error) {
    throw Error(error.kind(), card + "; " + error.what());
  }
  usable.push_back({gpu.architecture, driver.cuda_version()});
  return card;
}

/// Returns what the libraries must suit: each usable card, or else the driver, if there is one.
std::vector<cuda::Target> add_driver_and_gpus(std::vector<Component>& components) {
  cuda::Target any_card;
  std::vector<cuda::Target> usable;
  std::optional<cuda::Driver> driver;
  components.push_back(probe(
      "driver",
      [&] {
        driver = cuda::Driver::load("libcuda.so.1");
        const int version = any_card.driver_version = driver->cuda_version();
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
        "gpu", [&] { return describe_gpu(*driver, ordinal, usable); },
        "The card must be sm_60 or later. Install an NVRTC that knows it and is no newer than the driver's "
        "CUDA."));
  }
  return usable.empty() ? std::vector{any_card} : usable;
}

/// Unlike cards may take different copies of a library.
std::string describe_for_each(const std::vector<cuda::Target>& targets,
                              const std::function<std::string(const cuda::Target&)>& describe) {
  std::vector<std::string> seen;
  std::string all;
  for (const cuda::Target& target : targets) {
    if (const std::string text = describe(target); std::ranges::find(seen, text) == seen.end()) {
      all += (seen.empty() ? "" : "; for sm_" + std::to_string(target.architecture) + ", ") + text;
      seen.push_back(text);
    }
  }
  return all;
}

} // namespace

void add_gpu_components(std::vector<Component>& components) {
  const std::vector<cuda::Target> targets = add_driver_and_gpus(components);
  const auto nvrtc = [](const cuda::Target& target) {
    return cuda::Compiler(target.architecture, target.driver_version).description();
  };
  const auto cublas = [](const cuda::Target& target) { return "loads, " + cuda::Cublas::load(target).file; };
  components.push_back(probe(
      "nvrtc", [&] { return describe_for_each(targets, nvrtc); },
      "Only GPUs need it. Install the CUDA toolkit, 12 or 13 but no newer than the driver's CUDA, and set "
      "CUDA_HOME unless it is in /usr/local/cuda."));
  components.push_back(probe(
      "cublas", [&] { return describe_for_each(targets, cublas); },
      "Only networks on a GPU need it. It comes with the CUDA toolkit, which must be no newer than the "
      "driver's CUDA."));
  const std::string no_nccl = why_no_nccl();
  components.push_back(
      no_nccl.empty()
          ? Component{"nccl", true, "loads"}
          : Component{"nccl", false, no_nccl,
                      "Only several GPUs use it. Install NCCL 2, or add its folder to LD_LIBRARY_PATH."});
}

} // namespace gradplan
