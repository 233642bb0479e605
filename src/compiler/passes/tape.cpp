#include "compiler/passes/tape.hpp"

#include "compiler/passes/min_cut.hpp"
#include "kernel/arguments.hpp"

#include <algorithm>

namespace gradplan {
namespace {

constexpr int kCheapest = 8;

bool is_seed(Value node) {
  return node->op == Op::Input && (node->array == Array::Adjoint || node->array == Array::Feedback ||
                                   (node->array == Array::Setting && node->offset == kernel::Weight));
}

bool is_transient(Value node) {
  return node->is_input(Array::State) || node->is_input(Array::Uniform) || node->is_input(Array::Normal);
}

/// A stopped value is compared with its own maximum, so it must not be rounded in two ways.
bool is_costly(Value node) {
  return is_reduction(node->op) || node->op == Op::Stop || operation(node->op).cost > kCheapest;
}

std::vector<Value> choose_tape(const Program& forward, const Program& backward) {
  // Values over terms can far outnumber the state; they are computed again whatever they cost.
  int widest = std::max(forward.extent(Array::Parameter), 8);
  for (const Carried& state : forward.states) {
    widest = std::max(widest, 2 * state.current->size);
  }
  NodeTable<bool> in_forward;
  for (const Value node : forward.nodes()) {
    in_forward[node] = true;
  }
  const std::vector<Value> nodes = backward.nodes();
  MinCut cut(static_cast<int>(nodes.size()));
  NodeTable<int> vertex;
  NodeTable<bool> seeded;
  for (int i = 0; i < static_cast<int>(nodes.size()); ++i) {
    const Value node = nodes[i];
    vertex[node] = i;
    seeded[node] = is_seed(node) || std::ranges::any_of(node->operands, [&](Value x) { return seeded[x]; });
    cut.set_weight(i, seeded[node] ? MinCut::kUncuttable : node->size);
    for (const Value operand : node->operands) {
      cut.connect(vertex[operand], i);
    }
    if (seeded[node]) {
      cut.add_sink(i);
    } else if (is_transient(node) || (in_forward[node] && is_costly(node) && node->size <= widest)) {
      cut.add_source(i);
    }
  }
  return map_to_vector(cut.solve(), [&](int i) { return nodes[i]; });
}

} // namespace

Sweeps split_at_tape(const Program& forward, const Program& backward) {
  Program recording = forward;
  NodeTable<Value> from_tape;
  int offset = 0;
  for (const Value node : choose_tape(forward, backward)) {
    recording.outputs.push_back({Array::Tape, offset, node});
    from_tape[node] = node->graph->input(Array::Tape, offset, node->size, node->type);
    offset += node->size;
  }
  return {drop_unused_states(recording), substitute(backward, from_tape)};
}

} // namespace gradplan
