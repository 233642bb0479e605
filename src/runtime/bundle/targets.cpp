#include "runtime/bundle/targets.hpp"

#include "runtime/cpu/processor.hpp"

#include <gradplan/error.hpp>

#include <algorithm>
#include <array>
#include <ranges>

namespace gradplan {
namespace {

/// In the order of `Processor::level` within each machine.
constexpr std::array<ProcessorTarget, 5> kProcessors{{{"x86-64", "x86_64", "x86-64", 16},
                                                      {"x86-64-v2", "x86_64", "x86-64-v2", 16},
                                                      {"x86-64-v3", "x86_64", "x86-64-v3", 32},
                                                      {"x86-64-v4", "x86_64", "x86-64-v4", 64},
                                                      {"aarch64", "aarch64", "armv8-a", 16}}};

struct GpuTarget {
  int architecture;
  int multiprocessors;
  /// The most that a block may have.
  int shared_kibibytes;
  int resident_blocks;
};

/// The limits are those of CUDA's programming guide. The multiprocessors are those of one card of the kind.
constexpr std::array<GpuTarget, 13> kGpus{{{60, 56, 48, 32},
                                           {61, 28, 48, 32},
                                           {62, 2, 48, 32},
                                           {70, 80, 96, 32},
                                           {72, 8, 96, 32},
                                           {75, 40, 64, 16},
                                           {80, 108, 163, 32},
                                           {86, 82, 99, 16},
                                           {87, 16, 163, 16},
                                           {89, 58, 99, 24},
                                           {90, 132, 227, 32},
                                           {100, 148, 227, 32},
                                           {120, 84, 99, 24}}};

} // namespace

bool runs_here(const ProcessorTarget& target) {
  const Processor processor = identify_processor();
  const auto first = std::ranges::find(kProcessors, target.machine, &ProcessorTarget::machine);
  return target.machine == processor.machine && &target - &*first < processor.level;
}

const ProcessorTarget& processor_target(std::string_view name) {
  std::string names;
  for (const ProcessorTarget& target : std::views::reverse(kProcessors)) {
    if (name.empty() ? runs_here(target) : target.name == name) {
      return target;
    }
    names.insert(0, std::string(target.name) + (names.empty() ? "" : ", "));
  }
  throw Error(Error::Kind::Usage,
              "there is no processor '" + std::string(name) + "'; choose one of " + names);
}

DeviceInfo gpu_target(std::string_view name) {
  std::string names;
  for (const GpuTarget& target : kGpus) {
    const std::string own = "sm_" + std::to_string(target.architecture);
    if (own == name) {
      return {.gpu = true,
              .name = own,
              .processors = target.multiprocessors,
              .shared_bytes = std::size_t{1024} * target.shared_kibibytes,
              .resident_blocks = target.resident_blocks,
              .architecture = target.architecture};
    }
    names += (names.empty() ? "" : ", ") + own;
  }
  throw Error(Error::Kind::Usage, "there is no GPU '" + std::string(name) + "'; choose one of " + names);
}

} // namespace gradplan
