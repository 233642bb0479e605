#pragma once

#include <cstddef>
#include <string>

/// The part of the CUDA driver API that we use, declared here so that the build needs no toolkit.
namespace gradplan::cuda {

enum class Result : int { Success = 0, OutOfMemory = 2, NotReady = 600 };

enum class DeviceAttribute : int {
  Multiprocessors = 16,
  ComputeMode = 20,
  CapabilityMajor = 75,
  CapabilityMinor = 76,
  SharedBytesOptIn = 97,
  ResidentBlocks = 106,
};

enum class FunctionAttribute : int { MaxThreads = 0, StaticSharedBytes = 1, MaxDynamicSharedBytes = 8 };

/// A stream with this flag does not wait for the host program's default stream.
constexpr unsigned non_blocking_stream = 1;

using Address = unsigned long long;
using Context = struct OpaqueContext*;
using Module = struct OpaqueModule*;
using Function = struct OpaqueFunction*;
using Stream = struct OpaqueStream*;

/// What the driver says of a GPU without making a context on it.
struct GpuProperties {
  int device = 0;
  std::string name;
  /// The compute capability, such as 90 for sm_90.
  int architecture = 0;
  int multiprocessors = 0;
  int shared_bytes = 0;
  /// On one multiprocessor.
  int resident_blocks = 0;
};

struct Driver {
  /// Binds every entry point of a library, without starting the driver. Throws if one is missing.
  static Driver load(const std::string& library);

  /// Throws `Error::Kind::Resource` unless the call succeeded. `action` completes "cannot ...".
  void check(Result result, const char* action) const;

  /// The newest CUDA that it supports, such as 12040 for 12.4.
  [[nodiscard]] int cuda_version() const;
  /// Starts the driver.
  [[nodiscard]] int count_gpus() const;
  [[nodiscard]] GpuProperties properties(int ordinal) const;

  Result (*init)(unsigned flags);
  Result (*version)(int* version);
  Result (*error_name)(Result, const char** name);
  Result (*error_string)(Result, const char** text);

  Result (*device_count)(int* count);
  Result (*device_get)(int* device, int ordinal);
  Result (*device_name)(char* name, int length, int device);
  Result (*device_uuid)(char* uuid, int device);
  Result (*device_attribute)(int* value, DeviceAttribute, int device);

  Result (*retain_primary_context)(Context*, int device);
  Result (*push_context)(Context);
  Result (*pop_context)(Context*);

  Result (*create_stream)(Stream*, unsigned flags);
  Result (*destroy_stream)(Stream);
  Result (*synchronize)(Stream);
  /// Null if the library lacks it, which rules out only NCCL.
  Result (*query_stream)(Stream);

  Result (*memory_info)(std::size_t* free, std::size_t* total);
  Result (*allocate)(Address*, std::size_t bytes);
  Result (*release)(Address);
  Result (*fill)(Address, unsigned char value, std::size_t bytes, Stream);
  Result (*upload)(Address to, const void* from, std::size_t bytes, Stream);
  Result (*download)(void* to, Address from, std::size_t bytes, Stream);

  Result (*load_module)(Module*, const void* image);
  Result (*unload_module)(Module);
  Result (*module_function)(Function*, Module, const char* name);
  Result (*function_attribute)(int* value, FunctionAttribute, Function);
  Result (*set_function_attribute)(Function, FunctionAttribute, int value);
  Result (*occupancy)(int* blocks, Function, int block_threads, std::size_t shared_bytes);
  Result (*launch)(Function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                   unsigned block_y, unsigned block_z, unsigned shared_bytes, Stream, void** parameters,
                   void** extra);
  Result (*launch_cooperative)(Function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                               unsigned block_y, unsigned block_z, unsigned shared_bytes, Stream,
                               void** parameters);
};

} // namespace gradplan::cuda
