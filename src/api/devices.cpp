#include "cuda/cublas.hpp"
#include "cuda/driver.hpp"
#include "cuda/nvrtc.hpp"
#include "runtime/cpu/host_compiler.hpp"
#include "runtime/cpu/processor.hpp"
#include "runtime/shards/card_group.hpp"
#include "runtime/system/resources.hpp"

#include <gradplan/devices.hpp>
#include <gradplan/error.hpp>

#include <array>
#include <functional>
#include <optional>
#include <tuple>

namespace gradplan {
namespace {

/// `describe` throws if the component cannot be used.
Component probe(const char* name, const std::function<std::string()>& describe, const char* advice) {
  try {
    return {name, true, describe()};
  } catch (const Error& error) {
    return {name, false, error.what(), advice};
  }
}

std::string describe_compiler() {
  const HostCompiler compiler;
  std::ignore = compiler.compile("#include <cmath>\nextern \"C\" void gradplan_kernel() {}\n");
  return compiler.program();
}

std::string vector_features() {
  std::string features;
#if defined(__x86_64__)
  for (const auto& [present, name] :
       {std::pair<bool, const char*>{__builtin_cpu_supports("sse4.2"), " SSE4.2"},
        {__builtin_cpu_supports("avx"), " AVX"},
        {__builtin_cpu_supports("avx2"), " AVX2"},
        {__builtin_cpu_supports("fma"), " FMA"},
        {__builtin_cpu_supports("avx512f"), " AVX-512"}}) {
    features += present ? name : "";
  }
#elif defined(__aarch64__)
  features = " NEON";
#endif
  return features.empty() ? "" : ":" + features;
}

std::string describe_cpu() {
  const Processor processor = identify_processor();
  return processor.name + "; usable cores: " + std::to_string(usable_cores()) + "; " +
         std::to_string(8 * processor.vector_bytes) + "-bit vectors" + vector_features();
}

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

std::vector<Component> find_components() {
  std::vector<Component> components = {
      probe(
          "compiler", describe_compiler,
          "Without one the CPU only interprets, which is slow. Install g++ or clang++, or set GRADPLAN_CXX."),
      {"cpu", true, describe_cpu()}};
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
  return components;
}

} // namespace gradplan
