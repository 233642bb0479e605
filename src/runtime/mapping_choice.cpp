#include "runtime/mapping_choice.hpp"

#include "compiler/passes/unroll.hpp"
#include "runtime/mapping_cost.hpp"

#include <algorithm>
#include <cmath>

namespace gradplan {
namespace {

/// The unrolling budgets, in nodes of one step.
constexpr double kMostUnrolledOnCpu = 160;
constexpr double kMostUnrolledOnGpu = 400;
/// Each of a thread's lanes is a copy of the step's code, which NVRTC must compile.
constexpr std::size_t kMostNodesInFourLanes = 400;
/// Past this much work a step, lanes that would idle cost more memory than a vector is worth.
constexpr double kHugeStep = 1e6;

constexpr int kMostBlockThreads = 1024;
/// Every card's multiprocessor holds this many, and has 64 registers for each.
constexpr int kResidentThreads = 1024;

Mapping choose_gpu_mapping(GpuCostModel& model, const Backend& backend, int rollouts, int groups) {
  const std::vector<Mapping> candidates = gpu_mappings(model.step(), backend, rollouts, groups);
  const std::vector<double> cycles = map_to_vector(
      candidates, [&](const Mapping& m) { return model.cycles(m, rollouts, backend.device->info()); });
  return candidates[std::ranges::min_element(cycles) - cycles.begin()];
}

} // namespace

std::vector<Mapping> gpu_mappings(const Program& step, const Backend& backend, int rollouts, int groups) {
  const bool can_unroll = unrolled_size(step) <= kMostUnrolledOnGpu;
  const bool is_huge = work(step) > kHugeStep;
  const int processors = backend.device->info().processors;
  // A thread's lanes are one load of at most 16 bytes.
  const int most_in_thread = backend.f64 || step.nodes().size() > kMostNodesInFourLanes ? 2 : 4;
  std::vector<Mapping> candidates;
  for (int lanes = 1; lanes <= kWarp && (lanes == 1 || lanes <= rollouts / groups); lanes *= 2) {
    for (int each = 1; each <= std::min(lanes, most_in_thread); each *= 2) {
      for (int workers = kWarp * each / lanes; lanes * workers <= kMostBlockThreads; workers *= 2) {
        candidates.push_back(gpu_mapping(backend, rollouts, lanes, workers, false, each));
      }
    }
    if (can_unroll) {
      candidates.push_back(gpu_mapping(backend, rollouts, lanes, kWarp / lanes, true));
    }
    if (is_huge) {
      const int each = std::min(lanes, most_in_thread);
      const int workers = 2 * processors * Mapping::kGridBlockThreads * each / lanes;
      candidates.push_back({true, backend.f64, lanes, workers, true, 2, false, true, each});
    }
  }
  return candidates;
}

Mapping gpu_mapping(const Backend& backend, int rollouts, int lanes, int workers, bool unrolled,
                    int thread_lanes) {
  const DeviceInfo& info = backend.device->info();
  const int most = std::clamp(kResidentThreads / (lanes * workers), 1, info.resident_blocks);
  const double wanted = ceil_ratio(ceil_ratio(rollouts, lanes), info.processors);
  return {true,     backend.f64, lanes,
          workers,  false,       static_cast<int>(std::min<double>(wanted, most)),
          unrolled, true,        thread_lanes};
}

double gpu_step_cycles(GpuCostModel& model, const Backend& backend, int rollouts) {
  return model.cycles(choose_gpu_mapping(model, backend, rollouts, 1), rollouts, backend.device->info());
}

Mapping choose_mapping(const Program& step, const Backend& backend, int rollouts, int groups) {
  if (backend.kind == DeviceKind::Gpu) {
    GpuCostModel model(step);
    return choose_gpu_mapping(model, backend, rollouts, groups);
  }
  Mapping mapping;
  mapping.f64 = backend.f64;
  if (backend.kind == DeviceKind::Cpu) {
    const int narrowest = 16 / mapping.scalar_bytes();
    mapping.lanes = backend.device->info().vector_bytes / mapping.scalar_bytes();
    while (mapping.lanes > std::max(narrowest, 2 * rollouts - 1) && work(step) > kHugeStep) {
      mapping.lanes /= 2;
    }
    mapping.unrolled = unrolled_size(step) <= kMostUnrolledOnCpu;
  }
  return mapping;
}

} // namespace gradplan
