#include "runtime/cuda/gpu_device.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "support/environment.hpp"
#include "support/gpu.hpp"

#include <catch2/catch.hpp>

#include <filesystem>
#include <future>
#include <numeric>

namespace gradplan {
namespace {

using Catch::Contains;

struct Arguments {
  void* values;
  int count;
};

/// Reverses the values through dynamic shared memory.
constexpr const char* reverse_source = R"(
  struct Arguments { int* values; int count; };
  extern "C" __global__ void gradplan_kernel(Arguments a) {
    extern __shared__ int staged[];
    for (int i = threadIdx.x; i < a.count; i += blockDim.x) staged[i] = a.values[i];
    __syncthreads();
    for (int i = threadIdx.x; i < a.count; i += blockDim.x) a.values[i] = staged[a.count - 1 - i];
  })";

/// Ends only if every block runs at the same time.
constexpr const char* meeting_source = R"(
  struct Arguments { int* values; int count; };
  extern "C" __global__ void gradplan_kernel(Arguments a) {
    if (threadIdx.x != 0) return;
    atomicAdd(a.values, 1);
    while (atomicAdd(a.values, 0) < a.count) {}
  })";

} // namespace

TEST_CASE("A hidden GPU is refused with the reason", "[cuda]") {
  const testing::ScopedVariable hidden("CUDA_VISIBLE_DEVICES", "");
  CHECK_THAT(why_no_gpu(), Contains("CUDA_VISIBLE_DEVICES"));
  CHECK_THROWS_WITH(open_gpu(0), Contains("no usable GPU: CUDA_VISIBLE_DEVICES"));
}

TEST_CASE("Every entry point binds, and a driver that cannot start says so", "[cuda]") {
  const std::string stub = "/usr/local/cuda/lib64/stubs/libcuda.so";
  SKIP_IF(std::filesystem::exists(stub) ? "" : "the CUDA toolkit is not installed");
  if (why_no_gpu().empty()) {
    CHECK_NOTHROW(open_gpu(0));
    return; // The stub has the real library's name, and must not be loaded beside it.
  }
  const cuda::Driver driver = cuda::Driver::load(stub);
  CHECK_THROWS_WITH(cuda::open_device(driver, 0), Contains("cannot start the NVIDIA driver"));
}

TEST_CASE("The kernels of the GPU device's tests compile", "[nvrtc]") {
  SKIP_IF(why_no_nvrtc());
  CHECK(compile_for_gpu(reverse_source, 90).starts_with("\177ELF"));
  CHECK(compile_for_gpu(meeting_source, 90).starts_with("\177ELF"));
}

TEST_CASE("GPU buffers are zeroed and bounded", "[gpu]") {
  SKIP_WITHOUT_GPU();
  const auto device = open_gpu(0);
  std::vector<int> values(1000, 7);
  device->allocate(4000)->upload(values.data(), 4000);
  device->allocate(4000)->download(values.data(), 4000);
  CHECK(values == std::vector<int>(1000, 0));
  CHECK_NOTHROW(device->allocate(0));
  CHECK_THROWS_WITH(open_gpu(1000), Contains("there is no GPU 1000"));
}

TEST_CASE("A GPU kernel gets all the shared memory, from any thread", "[gpu]") {
  SKIP_WITHOUT_GPU();
  const auto device = open_gpu(0);
  const auto kernel = device->load(reverse_source);
  CHECK(device->is_cached(reverse_source));
  const std::size_t bytes = device->info().shared_bytes;
  std::vector<int> values(bytes / sizeof(int));
  std::iota(values.begin(), values.end(), 0);
  const std::vector<int> reversed(values.rbegin(), values.rend());
  const auto buffer = device->allocate(bytes);
  buffer->upload(values.data(), bytes);

  const Arguments arguments{buffer->address(), static_cast<int>(values.size())};
  std::async(std::launch::async, [&] {
    kernel->launch({.team_threads = 256, .shared_bytes = bytes}, &arguments);
  }).get();
  buffer->download(values.data(), bytes);
  CHECK(values == reversed);
  CHECK(kernel->resident_teams({.team_threads = 256, .shared_bytes = bytes}) == device->info().processors);
  CHECK(kernel->resident_teams({.shared_bytes = bytes + 1}) == 0);
  CHECK_THROWS_WITH(kernel->launch({.team_threads = 2048}, &arguments), Contains("too large"));
}

TEST_CASE("The blocks of a cooperative launch all run at once", "[gpu]") {
  SKIP_WITHOUT_GPU();
  const auto device = open_gpu(0);
  const auto kernel = device->load(meeting_source);
  const auto buffer = device->allocate(sizeof(int));
  LaunchShape shape{.team_threads = 256, .cooperative = true};
  shape.teams = kernel->resident_teams(shape);
  REQUIRE(shape.teams >= device->info().processors);
  const Arguments arguments{buffer->address(), shape.teams};
  kernel->launch(shape, &arguments);
  int arrived = 0;
  buffer->download(&arrived, sizeof arrived);
  CHECK(arrived == shape.teams);
}

} // namespace gradplan
