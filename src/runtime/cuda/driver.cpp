#include "runtime/cuda/driver.hpp"

#include "core/shared_library.hpp"

#include <gradplan/error.hpp>

#include <array>

namespace gradplan::cuda {

Driver Driver::load(const std::string& library) {
  SharedLibrary code = SharedLibrary::open(library);
  // The `_v2` names are those that cuda.h maps the plain ones to; the plain symbols are 32-bit relics.
  Driver driver{};
  code.bind(driver.init, "cuInit");
  code.bind(driver.version, "cuDriverGetVersion");
  code.bind(driver.error_name, "cuGetErrorName");
  code.bind(driver.error_string, "cuGetErrorString");
  code.bind(driver.device_count, "cuDeviceGetCount");
  code.bind(driver.device_get, "cuDeviceGet");
  code.bind(driver.device_name, "cuDeviceGetName");
  // Not the `_v2`: the slices of a partitioned card must count as one card, as they do for NCCL.
  code.bind(driver.device_uuid, "cuDeviceGetUuid");
  code.bind(driver.device_attribute, "cuDeviceGetAttribute");
  code.bind(driver.retain_primary_context, "cuDevicePrimaryCtxRetain");
  code.bind(driver.push_context, "cuCtxPushCurrent_v2");
  code.bind(driver.pop_context, "cuCtxPopCurrent_v2");
  code.bind(driver.create_stream, "cuStreamCreate");
  code.bind(driver.destroy_stream, "cuStreamDestroy_v2");
  code.bind(driver.synchronize, "cuStreamSynchronize");
  code.bind_if_present(driver.query_stream, "cuStreamQuery");
  code.bind(driver.memory_info, "cuMemGetInfo_v2");
  code.bind(driver.allocate, "cuMemAlloc_v2");
  code.bind(driver.release, "cuMemFree_v2");
  code.bind(driver.fill, "cuMemsetD8Async");
  code.bind(driver.upload, "cuMemcpyHtoDAsync_v2");
  code.bind(driver.download, "cuMemcpyDtoHAsync_v2");
  code.bind(driver.load_module, "cuModuleLoadData");
  code.bind(driver.unload_module, "cuModuleUnload");
  code.bind(driver.module_function, "cuModuleGetFunction");
  code.bind(driver.function_attribute, "cuFuncGetAttribute");
  code.bind(driver.set_function_attribute, "cuFuncSetAttribute");
  code.bind(driver.occupancy, "cuOccupancyMaxActiveBlocksPerMultiprocessor");
  code.bind(driver.launch, "cuLaunchKernel");
  code.bind(driver.launch_cooperative, "cuLaunchCooperativeKernel");
  code.keep_loaded();
  return driver;
}

void Driver::check(Result result, const char* action) const {
  if (result == Result::Success) {
    return;
  }
  const char* name = nullptr;
  const char* text = nullptr;
  const bool known = error_name(result, &name) == Result::Success &&
                     error_string(result, &text) == Result::Success && name != nullptr && text != nullptr;
  const std::string reason = known ? std::string(text) + " (" + name + ")"
                                   : "CUDA error " + std::to_string(static_cast<int>(result));
  throw Error(Error::Kind::Resource, std::string("cannot ") + action + ": " + reason);
}

int Driver::cuda_version() const {
  int number = 0;
  check(version(&number), "read the NVIDIA driver's version");
  return number;
}

int Driver::count_gpus() const {
  int count = 0;
  check(init(0), "start the NVIDIA driver");
  check(device_count(&count), "count the GPUs");
  return count;
}

GpuProperties Driver::properties(int ordinal) const {
  int device = 0;
  std::array<char, 256> name{};
  check(device_get(&device, ordinal), "open the GPU");
  check(device_name(name.data(), name.size() - 1, device), "read the GPU's name");
  const auto attribute = [&](DeviceAttribute which) {
    int value = 0;
    check(device_attribute(&value, which, device), "read the GPU's properties");
    return value;
  };
  // Only speed depends on it, so a driver that does not say gets what every card can hold.
  constexpr int kFewestResidentBlocks = 16;
  int blocks = 0;
  if (device_attribute(&blocks, DeviceAttribute::ResidentBlocks, device) != Result::Success || blocks < 1) {
    blocks = kFewestResidentBlocks;
  }
  return {device,
          name.data(),
          10 * attribute(DeviceAttribute::CapabilityMajor) + attribute(DeviceAttribute::CapabilityMinor),
          attribute(DeviceAttribute::Multiprocessors),
          attribute(DeviceAttribute::SharedBytesOptIn),
          blocks};
}

} // namespace gradplan::cuda
