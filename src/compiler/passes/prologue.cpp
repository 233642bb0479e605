#include "compiler/passes/prologue.hpp"

#include "kernel/arguments.hpp"

#include <algorithm>

namespace gradplan {
namespace {

/// What a value differs by. Each one includes those before it.
enum class Varies : std::uint8_t { ByPlan, ByStep, BySample };

Varies varies_as_input(Value input) {
  if (input->array == Array::Setting && input->offset != kernel::Weight) {
    return Varies::ByPlan;
  }
  return input->array == Array::Parameter ? Varies::ByStep : Varies::BySample;
}

} // namespace

Sweeps split_prologue(const Program& forward, const Program& backward) {
  std::vector<Value> roots = forward.roots();
  std::ranges::copy(backward.roots(), std::back_inserter(roots));
  const std::vector<Value> nodes = ancestors(roots);

  NodeTable<Varies> varies;
  NodeTable<bool> needed;
  // A gather stays in the sweeps, since its source is no larger than a copy of it need be.
  const auto need = [&](Value node) {
    if (varies[node] == Varies::ByStep) {
      needed[node->op == Op::Gather && node[0]->size <= node->size ? node[0] : node] = true;
    }
  };
  for (const Value node : nodes) {
    varies[node] = node->op == Op::Input ? varies_as_input(node) : Varies::ByPlan;
    for (const Value operand : node->operands) {
      varies[node] = std::max(varies[node], varies[operand]);
    }
    if (varies[node] == Varies::BySample) {
      std::ranges::for_each(node->operands, need);
    }
  }
  std::ranges::for_each(roots, need);

  Program prologue;
  NodeTable<Value> prepared;
  int offset = 0;
  for (const Value node : nodes) {
    if (needed[node]) {
      const Value input = node->graph->input(Array::Prepared, offset, node->size, node->type);
      prepared[node] = input;
      prologue.outputs.push_back({Array::Record, offset, node});
      offset += node->size;
    }
  }
  return {substitute(forward, prepared), substitute(backward, prepared), prologue};
}

} // namespace gradplan
