#include "runtime/mapping_choice.hpp"

#include "compiler/passes/unroll.hpp"

#include <algorithm>
#include <cmath>

namespace gradplan {
namespace {

/// The unrolling budgets, in nodes of one step.
constexpr double kMostUnrolledOnCpu = 160;
constexpr double kMostUnrolledOnGpu = 400;
/// Past this much work a step, lanes that would idle cost more memory than a vector is worth.
constexpr double kHugeStep = 1e6;

constexpr int kWarp = 32;
constexpr int kMostBlockThreads = 1024;
constexpr int kThreadsPerProcessor = 2048;

double ceil_ratio(double a, double b) {
  return std::ceil(a / b);
}

/// Instructions that each warp issues in one step, and the cycles that it waits besides.
struct Effort {
  double instructions = 0;
  double waiting = 0;
};

Effort effort_of(const Program& step, const Mapping& mapping) {
  const bool one_warp = mapping.lanes * mapping.workers <= kWarp;
  const double barrier = mapping.grid ? 3000 : one_warp ? 30 : 60;
  Effort effort;
  NodeTable<double> passes;
  std::vector<Value> nodes = step.nodes();
  std::ranges::reverse(nodes);
  for (const Value node : nodes) {
    const double own = mapping.unrolled ? node->size : ceil_ratio(node->size, mapping.workers);
    const double rounds = passes[node] = std::max(passes[node], own);
    const bool moves = node->op == Op::Gather || node->op == Op::Input;
    const int cost = moves ? (mapping.unrolled ? 0 : 2) : std::min(operation(node->op).cost, 8);
    effort.instructions += rounds * cost;
    double operand_rounds = node->op == Op::Gather ? 0 : rounds;
    if (is_reduction(node->op) && !mapping.unrolled) {
      const bool by_team = node->size == 1 && mapping.workers > 1;
      const double terms =
          node->map->listed ? transpose(*node->map).longest() : ceil_ratio(node[0]->size, node->size);
      operand_rounds = by_team ? ceil_ratio(terms, mapping.workers) : own * terms;
      const double shuffles = by_team ? std::log2(std::max(kWarp / mapping.lanes, 1)) : 0;
      const double warps = by_team && !one_warp
                               ? ceil_ratio(std::min<double>(terms, mapping.workers) * mapping.lanes, kWarp)
                               : 0;
      effort.instructions += operand_rounds + 2 * shuffles + 2 * warps;
      effort.waiting += (mapping.workers > 1 ? barrier : 0) * (warps > 0 ? 2 : 1) + 20 * shuffles;
    }
    for (const Value operand : node->operands) {
      passes[operand] = std::max(passes[operand], operand_rounds);
    }
  }
  // Noise, the tape and the optimizer's step.
  const double shared_out = 10.0 * step.extent(Array::Parameter) +
                            12.0 * (step.extent(Array::Uniform) + step.extent(Array::Normal));
  effort.instructions += 10 + shared_out / mapping.workers;
  return effort;
}

/// Cycles for one step of all rollouts: a warp's own chain, or a multiprocessor's share of the issue slots.
double estimated_cycles(const Program& step, const Mapping& mapping, int rollouts, int processors) {
  constexpr double kDependentIssue = 3.5;
  const Effort effort = effort_of(step, mapping);
  const double tiles = ceil_ratio(rollouts, mapping.lanes);
  const double blocks = mapping.grid ? mapping.resident_blocks : ceil_ratio(tiles, processors);
  const double together = std::min<double>(blocks, mapping.resident_blocks);
  const double warps = together * mapping.block_threads() / kWarp;
  const double chain = effort.instructions * kDependentIssue + effort.waiting;
  return (mapping.grid ? tiles : ceil_ratio(blocks, together)) * (chain + effort.instructions * warps / 4);
}

Mapping choose_gpu_mapping(const Program& step, const Backend& backend, int rollouts) {
  const int processors = backend.device->info().processors;
  std::vector<Mapping> candidates;
  for (int lanes = 1; lanes <= kWarp && (lanes == 1 || lanes <= rollouts); lanes *= 2) {
    for (int workers = kWarp / lanes; lanes * workers <= kMostBlockThreads; workers *= 2) {
      candidates.push_back(gpu_mapping(backend, rollouts, lanes, workers, false));
    }
    if (unrolled_size(step) <= kMostUnrolledOnGpu) {
      candidates.push_back(gpu_mapping(backend, rollouts, lanes, kWarp / lanes, true));
    }
    if (work(step) > kHugeStep) {
      candidates.push_back(
          {true, backend.f64, lanes, 2 * processors * Mapping::kGridBlockThreads / lanes, true, 2});
    }
  }
  std::vector<double> cycles(candidates.size());
  std::ranges::transform(candidates, cycles.begin(),
                         [&](const Mapping& m) { return estimated_cycles(step, m, rollouts, processors); });
  return candidates[std::ranges::min_element(cycles) - cycles.begin()];
}

} // namespace

Mapping gpu_mapping(const Backend& backend, int rollouts, int lanes, int workers, bool unrolled) {
  // Half of the threads that a multiprocessor can hold leaves each of them 64 registers.
  const int most = std::clamp(kThreadsPerProcessor / 2 / (lanes * workers), 1, 32);
  const double wanted = ceil_ratio(ceil_ratio(rollouts, lanes), backend.device->info().processors);
  return {true,    backend.f64, lanes, workers, false, static_cast<int>(std::min<double>(wanted, most)),
          unrolled};
}

Mapping choose_mapping(const Program& step, const Backend& backend, int rollouts) {
  if (backend.kind == DeviceKind::Gpu) {
    return choose_gpu_mapping(step, backend, rollouts);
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
