#include "support/stand_ins.hpp"

#include "core/files.hpp"
#include "core/process.hpp"
#include "runtime/cuda/gpu_device.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {

void build_library(const std::filesystem::path& file, const std::string& source) {
  const ScratchFolder scratch;
  const std::filesystem::path log = scratch.path() / "log";
  std::filesystem::create_directories(file.parent_path());
  write_bytes(scratch.path() / "library.cpp", "extern \"C\" {\n" + source + "\n}\n");
  const int status =
      Process({find_program("c++").value(), "-shared", "-fPIC", scratch.path() / "library.cpp", "-o", file},
              {.output = log, .errors = log})
          .wait();
  INFO(read_bytes(log).value_or(""));
  REQUIRE(status == 0);
}

void write_script(const std::filesystem::path& file, const std::string& text) {
  std::filesystem::create_directories(file.parent_path());
  write_bytes(file, "#!/bin/sh\n" + text + '\n');
  std::filesystem::permissions(file, std::filesystem::perms::owner_all);
}

Backend cramped_gpu(Precision precision) {
  static const cuda::Driver real = cuda::Driver::load("libcuda.so.1");
  cuda::Driver driver = real;
  driver.occupancy = [](int* blocks, cuda::Function function, int threads, std::size_t shared_bytes) {
    *blocks = 0;
    return threads > 64 || shared_bytes > 0 ? cuda::Result::Success
                                            : real.occupancy(blocks, function, threads, shared_bytes);
  };
  return {DeviceKind::Gpu, cuda::open_device(driver, 0), precision == Precision::F64};
}

} // namespace gradplan::testing
