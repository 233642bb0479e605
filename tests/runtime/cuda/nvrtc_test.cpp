#include "runtime/cuda/nvrtc.hpp"
#include "support/skip.hpp"

#include <catch2/catch.hpp>

namespace gradplan {
using Catch::Contains;

TEST_CASE("NVRTC compiles to a CUBIN with no GPU", "[nvrtc]") {
  SKIP_IF(why_no_nvrtc());
  const std::string source = R"(
    float twice(float x) { return 2 * x; }
    extern "C" __global__ void gradplan_kernel(float* out) { *out = twice(expf(*out)); })";
  const std::string image = compile_for_gpu(source, 90);
  CHECK(image.starts_with("\177ELF"));
  CHECK(image.find("gradplan_kernel") != std::string::npos);
  CHECK(image != compile_for_gpu(source, 80));
}

TEST_CASE("NVRTC's refusals say why", "[nvrtc]") {
  SKIP_IF(why_no_nvrtc());
  CHECK_THROWS_WITH(compile_for_gpu("int f() { return undeclared_name; }", 90), Contains("undeclared_name"));
  CHECK_THROWS_WITH(compile_for_gpu("", 20), Contains("cannot compile for sm_20"));
  CHECK_THROWS_WITH(cuda::Compiler(80, 11040), Contains("too new for the NVIDIA driver"));
  CHECK(cuda::Compiler(80, 99000).identity() != cuda::Compiler(90, 99000).identity());
}

} // namespace gradplan
