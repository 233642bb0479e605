#include "runtime/cpu/processor.hpp"

#if defined(__x86_64__)
#include <cpuid.h>

#include <algorithm>
#include <array>
#else
#include "core/files.hpp"

#include <sys/auxv.h>

#include <sstream>
#endif

namespace gradplan {
namespace {

#if defined(__x86_64__)

/// MXCSR: flush to zero, denormals are zero, round to nearest, every exception masked.
constexpr std::uint64_t kernel_float_mode = 0x9fc0;

std::uint64_t float_mode() {
  return __builtin_ia32_stmxcsr();
}

void set_float_mode(std::uint64_t mode) {
  __builtin_ia32_ldmxcsr(static_cast<unsigned>(mode));
}

using Registers = std::array<unsigned, 4>;

Registers cpuid(unsigned leaf, unsigned subleaf = 0) {
  Registers registers{};
  __get_cpuid_count(leaf, subleaf, registers.data(), &registers[1], &registers[2], &registers[3]);
  return registers;
}

std::string brand() {
  const std::array<Registers, 4> words = {cpuid(0x80000002), cpuid(0x80000003), cpuid(0x80000004), {}};
  const std::string text = reinterpret_cast<const char*>(words.data());
  const std::size_t first = text.find_first_not_of(' ');
  return first == std::string::npos ? "x86-64" : text.substr(first, text.find_last_not_of(' ') - first + 1);
}

/// Asks the processor, since reading /proc/cpuinfo takes milliseconds on a large machine.
Processor query_processor() {
  Processor processor{.name = brand(), .instruction_set = "x86-64", .machine = "x86_64"};
  const std::array<bool, 3> levels = {
      __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt"),
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2"),
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
          __builtin_cpu_supports("avx512dq")};
  processor.level += static_cast<int>(std::ranges::find(levels, false) - levels.begin());
  if (__builtin_cpu_supports("avx512f")) {
    processor.vector_bytes = 64;
  } else if (__builtin_cpu_supports("avx2")) {
    processor.vector_bytes = 32;
  }
  // The model and the feature flags, without the registers that differ from core to core.
  const Registers basic = cpuid(1);
  const Registers structured = cpuid(7);
  const Registers extended = cpuid(0x80000001);
  for (const unsigned word : {basic[0], basic[2], basic[3], structured[1], structured[2], structured[3],
                              cpuid(7, 1)[0], extended[2], extended[3]}) {
    processor.instruction_set += ' ' + std::to_string(word);
  }
  processor.instruction_set += ' ' + std::to_string(processor.vector_bytes);
  return processor;
}

#else

#if defined(__aarch64__)

/// FPCR: flush to zero, round to nearest, no traps.
constexpr std::uint64_t kernel_float_mode = 1 << 24;

std::uint64_t float_mode() {
  std::uint64_t mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}

void set_float_mode(std::uint64_t mode) {
  asm volatile("msr fpcr, %0" : : "r"(mode));
}

#else
#error "gradplan runs on x86-64 and 64-bit Arm"
#endif

Processor query_processor() {
  Processor processor{.name = "AArch64",
                      .instruction_set =
                          std::to_string(getauxval(AT_HWCAP)) + ' ' + std::to_string(getauxval(AT_HWCAP2))};
  std::istringstream lines(read_bytes("/proc/cpuinfo").value_or(""));
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("CPU implementer") || line.starts_with("CPU part")) {
      processor.instruction_set += line;
    }
  }
  return processor;
}

#endif

} // namespace

Processor identify_processor() {
  // In a virtual machine each CPUID instruction traps to the hypervisor.
  static const Processor processor = query_processor();
  return processor;
}

KernelFloatMode::KernelFloatMode() : saved_(float_mode()) {
  set_float_mode(kernel_float_mode);
}

KernelFloatMode::~KernelFloatMode() {
  set_float_mode(saved_);
}

void spin_pause() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#else
  asm volatile("yield");
#endif
}

} // namespace gradplan
