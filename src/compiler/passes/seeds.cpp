#include "compiler/passes/seeds.hpp"

#include "kernel/arguments.hpp"

#include <algorithm>

namespace gradplan {
namespace {

bool is_seed(Value node) {
  return node->op == Op::Input && (node->array == Array::Adjoint || node->array == Array::Feedback ||
                                   (node->array == Array::Setting && node->offset == kernel::Weight));
}

/// Whether scaling all its seeded operands scales the node.
bool is_linear_in_seeds(Value node, NodeTable<bool>& seeded) {
  const auto scales = [&](int operand) { return seeded[node[operand]] || node[operand].is(0); };
  switch (node->op) {
  case Op::Negate: return true;
  case Op::Multiply:
  case Op::Gate: return seeded[node[0]] != seeded[node[1]];
  case Op::Divide: return !seeded[node[1]];
  case Op::Add:
  case Op::Subtract: return scales(0) && scales(1);
  case Op::Select: return !seeded[node[0]] && scales(1) && scales(2);
  default: return false;
  }
}

/// A node as a multiple of one gathered adjoint.
struct Multiple {
  Value gathered;
  Value slope;
};

Multiple as_multiple(Value node, NodeTable<bool>& seeded, NodeTable<Multiple>& multiples) {
  if (node->op == Op::Gather) {
    return {node, node->graph->literal(1, node->size)};
  }
  if (!is_linear_in_seeds(node, seeded)) {
    return {};
  }
  Value gathered;
  std::vector<Value> slopes = node->operands;
  for (Value& operand : slopes) {
    if (seeded[operand]) {
      const Multiple part = multiples[operand];
      if (!part.gathered || (gathered && gathered != part.gathered)) {
        return {};
      }
      gathered = part.gathered;
      operand = part.slope;
    }
  }
  return {gathered, rebuild(node, std::move(slopes))};
}

} // namespace

NodeTable<bool> seeded_nodes(const Program& backward) {
  NodeTable<bool> seeded;
  for (const Value node : backward.nodes()) {
    seeded[node] = is_seed(node) || std::ranges::any_of(node->operands, [&](Value x) { return seeded[x]; });
  }
  return seeded;
}

Program hoist_seeds(const Program& backward) {
  NodeTable<bool> seeded = seeded_nodes(backward);
  NodeTable<Multiple> multiples;
  NodeTable<Value> replaced;
  return rewrite(backward, [&](Value node, std::vector<Value> operands) {
    if (seeded[node]) {
      multiples[node] = as_multiple(node, seeded, multiples);
    }
    const auto [gathered, slope] = node->op == Op::Sum ? multiples[node[0]] : Multiple();
    const bool hoists = gathered && (gathered->map == node->map || gathered[0]->size == 1);
    const Value result =
        hoists ? guarded(replaced[gathered[0]], sum(slope, node->map)) : rebuild(node, std::move(operands));
    replaced[node] = result;
    return result;
  });
}

} // namespace gradplan
