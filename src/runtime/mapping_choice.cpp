#include "runtime/mapping_choice.hpp"

#include "compiler/passes/unroll.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace gradplan {
namespace {

/// The unrolling budgets, in nodes of one step.
constexpr double kMostUnrolledOnCpu = 160;
constexpr double kMostUnrolledOnGpu = 400;
/// Past this much work a step, lanes that would idle cost more memory than a vector is worth.
constexpr double kHugeStep = 1e6;

constexpr int kWarp = 32;
constexpr int kMostBlockThreads = 1024;
/// Every card's multiprocessor holds this many, and has 64 registers for each.
constexpr int kResidentThreads = 1024;

double ceil_ratio(double a, double b) {
  return std::ceil(a / b);
}

/// What each warp does in one step.
struct WarpCost {
  double instructions = 0;
  double barriers = 0;
  double shuffles = 0;
  /// Iterations of loops whose loads wait for each other: over terms, and over rows that are not in
  /// registers.
  double terms = 0;
  double rows = 0;
  /// Iterations of loops over a step's plan and state, which come from the tape.
  double fetches = 0;
  /// Iterations of the loops that draw noise and update parameters.
  double noise_and_updates = 0;
  /// About how many slots a tile keeps in shared memory.
  double slots = 0;
  int parameters = 0;
  bool noisy = false;
};

/// Returns how often each worker computes a term.
double add_reduction(Value node, const Mapping& mapping, WarpCost& cost) {
  const double terms =
      node->map->listed ? transpose(*node->map).longest() : ceil_ratio(node[0]->size, node->size);
  const bool by_team = node->size == 1 && mapping.workers > 1;
  const double iterations =
      by_team ? ceil_ratio(terms, mapping.workers) : ceil_ratio(node->size, mapping.workers) * terms;
  cost.instructions += iterations;
  cost.terms += mapping.owns(node->size) && node->map->listed ? iterations / 4 : iterations;
  cost.barriers += mapping.workers > 1 ? 1 : 0;
  if (by_team) {
    const double warps = ceil_ratio(std::min<double>(terms, mapping.workers) * mapping.lanes, kWarp);
    cost.shuffles += std::log2(std::max(kWarp / mapping.lanes, 1));
    cost.instructions += mapping.block_threads() > kWarp ? 2 * warps + 4 : 0;
  }
  return iterations;
}

WarpCost warp_cost(const Program& step, const Mapping& mapping) {
  WarpCost cost;
  NodeTable<double> iterations;
  const std::vector<Value> nodes = step.nodes();
  for (const Value node : std::views::reverse(nodes)) {
    const double own = mapping.unrolled ? node->size : ceil_ratio(node->size, mapping.workers);
    const bool looped = !mapping.unrolled && !mapping.owns(node->size);
    iterations[node] = std::max(iterations[node], own);
    const bool moves = node->op == Op::Gather || node->op == Op::Input || node.is_constant();
    const bool free = (mapping.unrolled && node->op != Op::Input) ||
                      (node.is_constant() && (!looped || node->values.size() == 1));
    cost.instructions += iterations[node] * (moves ? (free ? 0 : 2) : std::min(operation(node->op).cost, 6));
    double operand_iterations = node->op == Op::Gather ? 0 : iterations[node];
    if (is_reduction(node->op) && !mapping.unrolled) {
      operand_iterations = add_reduction(node, mapping, cost);
    }
    if (looped && (node->op == Op::Input || is_reduction(node->op))) {
      cost.rows += own;
      cost.slots += 4.0 * node->size;
      cost.fetches += node->op == Op::Input ? own : 0;
    }
    for (const Value operand : node->operands) {
      iterations[operand] = std::max(iterations[operand], operand_iterations);
    }
  }
  const int draws = step.extent(Array::Uniform) + step.extent(Array::Normal);
  cost.noisy = draws > 0;
  cost.parameters = step.extent(Array::Parameter);
  cost.noise_and_updates = ceil_ratio(draws, mapping.workers) + 1.0 * cost.parameters / mapping.workers;
  cost.slots += 4.0 * draws;
  return cost;
}

/// Cycles for one step of all rollouts: a warp's dependency chain, and its share of the issue slots. The
/// weights are fitted to the benchmark suite on an H100.
double estimated_cycles(const Program& step, const Mapping& mapping, int rollouts, const DeviceInfo& info) {
  const WarpCost cost = warp_cost(step, mapping);
  const double tiles = ceil_ratio(rollouts, mapping.lanes);
  const double blocks = mapping.grid ? mapping.resident_blocks : ceil_ratio(tiles, info.processors);
  const double fitting =
      static_cast<double>(info.shared_bytes) / (cost.slots * mapping.lanes * mapping.scalar_bytes() + 1024);
  const double together =
      mapping.grid
          ? blocks
          : std::clamp<double>(std::floor(fitting), 1, std::min<double>(blocks, mapping.resident_blocks));
  const double block_warps = 1.0 * mapping.block_threads() / kWarp;
  const double instructions = cost.instructions * (mapping.unrolled ? 1.5 : 1);
  const double chain = 110 + 2.3 * instructions + cost.barriers * (mapping.grid ? 3000 : 2 * block_warps) +
                       60 * cost.terms + 38 * cost.rows + 95 * cost.fetches + 310 * cost.noise_and_updates;
  const double issue = together * block_warps *
                       (4.4 + 0.47 * instructions + 35 * cost.noise_and_updates + 1.4 * cost.shuffles);
  // Under noise the blocks share a plan, and each adds to its gradient.
  const double summing = cost.noisy && !mapping.grid ? 4.6 * cost.parameters * blocks : 0;
  return (mapping.grid ? tiles : ceil_ratio(blocks, together)) * std::hypot(chain, issue) + summing;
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
  const std::vector<double> cycles = map_to_vector(candidates, [&](const Mapping& m) {
    return estimated_cycles(step, m, rollouts, backend.device->info());
  });
  return candidates[std::ranges::min_element(cycles) - cycles.begin()];
}

} // namespace

Mapping gpu_mapping(const Backend& backend, int rollouts, int lanes, int workers, bool unrolled) {
  const DeviceInfo& info = backend.device->info();
  const int most = std::clamp(kResidentThreads / (lanes * workers), 1, info.resident_blocks);
  const double wanted = ceil_ratio(ceil_ratio(rollouts, lanes), info.processors);
  return {true,    backend.f64, lanes, workers, false, static_cast<int>(std::min<double>(wanted, most)),
          unrolled};
}

double gpu_step_cycles(const Program& step, const Backend& backend, int rollouts) {
  return estimated_cycles(step, choose_gpu_mapping(step, backend, rollouts), rollouts,
                          backend.device->info());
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
