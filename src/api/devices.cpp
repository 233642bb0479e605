#include "core/resources.hpp"
#include "runtime/components.hpp"
#include "runtime/cpu/host_compiler.hpp"
#include "runtime/cpu/processor.hpp"

#include <tuple>

namespace gradplan {
namespace {

std::string describe_compiler() {
  const HostCompiler compiler;
  std::ignore = compiler.compile(HostCompiler::kEmptyKernel);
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

} // namespace

std::vector<Component> find_components() {
  std::vector<Component> components = {probe("compiler", describe_compiler,
                                             "Without one the CPU only interprets, which is slow. Install "
                                             "g++ or clang++, or with pip ziglang, or set GRADPLAN_CXX."),
                                       {"cpu", true, describe_cpu()}};
  add_gpu_components(components);
  return components;
}

} // namespace gradplan
