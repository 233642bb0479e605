#include "compiler/passes/unroll.hpp"

namespace gradplan {
namespace {

using Rows = std::vector<Value>;

Rows unroll_reduction(Value node, const Rows& terms) {
  const Operation& info = operation(node->op);
  Rows rows(node->size);
  for (int term = 0; term < node->map->from; ++term) {
    Value& row = rows[node->map->at(term)];
    row = row ? apply(info.combine, row, terms[term]) : terms[term];
  }
  for (Value& row : rows) {
    row = row ? row : node->graph->literal(info.neutral, 1, node->type);
  }
  return rows;
}

Value unroll_row(Value node, int row, NodeTable<Rows>& unrolled) {
  switch (node->op) {
  case Op::Constant: return gather(node, strided_map({}, node->values.size() == 1 ? 0 : row, node->size));
  case Op::Input: return node->graph->input(node->array, node->offset + row, 1, node->type);
  case Op::Gather: return unrolled[node[0]][node->map->at(row)];
  default:
    return node->graph->apply(node->op,
                              map_to_vector(node->operands, [&](Value x) { return unrolled[x][row]; }));
  }
}

} // namespace

double unrolled_size(const Program& program) {
  double size = 0;
  for (const Value node : program.nodes()) {
    if (node->op != Op::Constant && node->op != Op::Gather) {
      size += is_reduction(node->op) ? node[0]->size : node->size;
    }
  }
  for (const Value root : program.roots()) {
    size += root->size;
  }
  return size;
}

Program unroll(const Program& program) {
  NodeTable<Rows> unrolled;
  for (const Value node : program.nodes()) {
    node->graph->span = node->span;
    Rows& rows = unrolled[node];
    if (is_reduction(node->op)) {
      rows = unroll_reduction(node, unrolled[node[0]]);
    }
    while (static_cast<int>(rows.size()) < node->size) {
      rows.push_back(unroll_row(node, static_cast<int>(rows.size()), unrolled));
    }
  }
  Program result;
  for (const Carried& state : program.states) {
    for (int row = 0; row < state.current->size; ++row) {
      result.states.push_back({unrolled[state.current][row], unrolled[state.next][row],
                               state.slots.empty() ? std::vector<int>() : std::vector{state.slots[row]}});
    }
  }
  for (const Output& output : program.outputs) {
    for (int row = 0; row < output.value->size; ++row) {
      result.outputs.push_back({output.array, output.offset + row, unrolled[output.value][row]});
    }
  }
  return drop_unused_states(result);
}

} // namespace gradplan
