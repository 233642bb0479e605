#include "runtime/mapping_cost.hpp"

#include "compiler/emit/schedule.hpp"
#include "compiler/passes/split_reductions.hpp"

#include <algorithm>
#include <ranges>

namespace gradplan {
namespace {

/// Returns how often each worker computes a term.
double add_reduction(Value node, const Mapping& mapping, WarpCost& cost) {
  const double terms =
      node->map->listed ? transpose(*node->map).longest() : ceil_ratio(node[0]->size, node->size);
  const bool by_team = node->size == 1 && mapping.workers > 1;
  const double iterations =
      by_team ? ceil_ratio(terms, mapping.workers) : ceil_ratio(node->size, mapping.workers) * terms;
  const bool is_padded = mapping.owns(node->size) && node->map->listed;
  cost.arithmetic += iterations;
  const int tile = tile_rows(node, mapping);
  cost.terms += iterations / (is_padded ? 4 : tile);
  cost.moves -= iterations - iterations / tile; // A tile's rows share a load.
  cost.kept += is_padded ? iterations * (node[0]->op == Op::Gather ? 1 : 2) : 0;
  cost.barriers += mapping.workers > 1 ? 1 : 0;
  if (by_team) {
    const double warps =
        ceil_ratio(std::min<double>(terms, mapping.workers) * mapping.worker_threads(), kWarp);
    cost.shuffles += std::log2(std::max(kWarp / mapping.worker_threads(), 1));
    cost.arithmetic += mapping.block_threads() > kWarp ? 2 * warps + 4 : 0;
  }
  if (spreads_terms(node, mapping)) {
    cost.barriers += 1;
    cost.moves += iterations;
    cost.slots += node[0]->size;
    return ceil_ratio(node[0]->size, mapping.workers);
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
    const double arithmetic = moves ? 0 : std::min(operation(node->op).cost, 6);
    cost.arithmetic += iterations[node] * arithmetic;
    cost.unlooped += looped ? 0 : arithmetic;
    cost.moves += moves && !free ? iterations[node] : 0;
    cost.kept += node.is_constant() && node->argument && !looped ? 1 : 0;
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
  cost.noise = draws < mapping.workers
                   ? std::max(1.0 * draws / mapping.workers, draws > 0 ? 1.0 / kMostNoiseBlocks : 0)
                   : ceil_ratio(draws, mapping.workers);
  cost.slots += 4.0 * draws;
  return cost;
}

} // namespace

/// A warp's dependency chain, and its share of the issue slots. The weights are fitted to epochs on an H200;
/// bench/mappings.cpp shows how well they hold on a card.
double GpuCostModel::cycles(const Mapping& mapping, int rollouts, const DeviceInfo& info) {
  const auto [entry, is_new] = warp_costs_.try_emplace(
      {mapping.workers, mapping.worker_threads(), mapping.thread_lanes, mapping.unrolled, mapping.grid});
  if (is_new) {
    entry->second = warp_cost(mapping.grid ? split_reductions(step_, mapping.workers) : step_, mapping);
  }
  const WarpCost& cost = entry->second;
  const double tiles = ceil_ratio(rollouts, mapping.lanes);
  const double blocks = mapping.grid ? mapping.resident_blocks : ceil_ratio(tiles, info.processors);
  const double fitting =
      static_cast<double>(info.shared_bytes) / (cost.slots * mapping.lanes * mapping.scalar_bytes() + 1024);
  const double together =
      mapping.grid
          ? blocks
          : std::clamp<double>(std::floor(fitting), 1, std::min<double>(blocks, mapping.resident_blocks));
  const double block_warps = 1.0 * mapping.block_threads() / kWarp;
  const double lanes = mapping.thread_lanes;
  const double reloaded = std::max(cost.kept - mapping.most_kept(), 0.0);
  const double spilled =
      std::max(0.39 * cost.unlooped * lanes * mapping.scalar_bytes() / 4 - mapping.registers(), 0.0);
  const double arithmetic = cost.arithmetic * (mapping.unrolled ? 1.8 : 1) + 0.46 * spilled;
  const double updates = 1.0 * cost.parameters / mapping.workers;
  const double chain = 54 + (0.31 + 0.69 * lanes) * (1.8 * arithmetic + 63 * cost.noise + 180 * updates) +
                       2.9 * cost.moves + cost.barriers * (mapping.grid ? 3000 : 49 + 1.3 * block_warps) +
                       17 * cost.terms + 110 * cost.rows + 97 * cost.fetches + 21 * reloaded;
  const double each_lane =
      0.3 * arithmetic + 7.6 * cost.noise + 38 * updates + 0.35 * cost.shuffles + 0.19 * cost.moves;
  const double issue =
      together * block_warps *
      (3.3 + lanes * each_lane + 0.9 * cost.moves + 0.66 * cost.barriers + 25 * cost.rows + 2.3 * reloaded);
  // Under noise the blocks share a plan, and each adds to its gradient.
  const double summing = cost.noisy && !mapping.grid ? (45 + 0.7 * cost.parameters) * blocks : 0;
  return (mapping.grid ? tiles : ceil_ratio(blocks, together)) * std::hypot(chain, issue) + summing;
}

} // namespace gradplan
