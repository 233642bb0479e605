#include "compiler/passes/dataflow.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <utility>

namespace gradplan {
namespace {

/// A long chain of objects would need a sweep for each. After this many, a state that is still
/// changing is taken whole.
constexpr int kExactSweeps = 12;

/// Calls `edge(row of the node, row of the operand)` for each dependence on one operand.
template <class Edge> void for_each_edge(Value node, int operand, Edge edge) {
  if (node->map) {
    const std::vector<int> targets = node->map->targets();
    for (int row = 0; row < node->map->from; ++row) {
      node->op == Op::Gather ? edge(row, targets[row]) : edge(targets[row], row);
    }
    return;
  }
  const bool has_constant = std::ranges::any_of(node->operands, &Value::is_constant);
  for (int row = 0, rows = node->size; row < rows; ++row) {
    if (!has_constant || depends(node, operand, row)) {
      edge(row, row);
    }
  }
}

bool merge(const RowMask& from, RowMask& into, int sweep) {
  bool changed = false;
  for (std::size_t row = 0; row < from.size(); ++row) {
    changed = changed || from[row] > into[row];
    into[row] = std::max(into[row], from[row]);
  }
  if (changed && sweep >= kExactSweeps) {
    std::ranges::fill(into, 1);
  }
  return changed;
}

NodeTable<RowMask> propagate(const Program& program, NodeTable<RowMask> masks, bool forward) {
  std::vector<Value> nodes = program.nodes();
  for (const Value node : nodes) {
    masks[node].resize(node->size);
  }
  if (!forward) {
    std::ranges::reverse(nodes);
  }
  // Masks only grow, so one with as many rows set as when it was last passed on has nothing new.
  NodeTable<std::array<std::ptrdiff_t, 3>> passed_on;
  bool changed = true;
  for (int sweep = 0; changed; ++sweep) {
    for (const Value node : nodes) {
      for (int i = 0; i < static_cast<int>(node->operands.size()); ++i) {
        RowMask& own = masks[node];
        RowMask& operand = masks[node[i]];
        const std::ptrdiff_t set = std::ranges::count(forward ? operand : own, 1);
        if (std::exchange(passed_on[node].at(i), set) != set) {
          for_each_edge(node, i, [&](int row, int from) {
            (forward ? own[row] : operand[from]) |= forward ? operand[from] : own[row];
          });
        }
      }
    }
    changed = false;
    for (const Carried& state : program.states) {
      changed |= merge(masks[forward ? state.next : state.current],
                       masks[forward ? state.current : state.next], sweep);
    }
  }
  return masks;
}

} // namespace

NodeTable<RowMask> reached_rows(const Program& program, Array array) {
  NodeTable<RowMask> masks;
  for (const Value node : program.nodes()) {
    if (node->is_input(array)) {
      masks[node].assign(node->size, 1);
    }
  }
  return propagate(program, std::move(masks), true);
}

NodeTable<RowMask> live_rows(const Program& program) {
  NodeTable<RowMask> masks;
  for (const Output& output : program.outputs) {
    masks[output.value].assign(output.value->size, 1);
  }
  return propagate(program, std::move(masks), false);
}

bool depends(Value node, int operand, int row) {
  if (node->op == Op::Select) {
    return operand == 0 || !node[0].is_constant() || (node[0]->value(row) != 0) == (operand == 1);
  }
  if (node->op != Op::Multiply && node->op != Op::Gate && node->op != Op::And && node->op != Op::Or) {
    return true;
  }
  const Value other = node[1 - operand];
  return !other.is_constant() || other->argument || other->value(row) != (node->op == Op::Or ? 1 : 0);
}

std::vector<int> independent_parts(const Program& program) {
  const Program states{program.states, {}};
  NodeTable<int> first;
  std::vector<int> parents;
  const auto root = [&](Value node, int row) -> int& {
    int at = first[node] + row;
    while (parents[at] != at) {
      at = parents[at] = parents[parents[at]];
    }
    return parents[at];
  };
  for (const Value node : states.nodes()) {
    first[node] = static_cast<int>(parents.size());
    parents.resize(parents.size() + node->size);
    std::iota(parents.begin() + first[node], parents.end(), first[node]);
    for (int i = 0; i < std::ssize(node->operands); ++i) {
      if (!node[i].is_constant()) {
        for_each_edge(node, i, [&](int row, int from) { root(node, row) = int{root(node[i], from)}; });
      }
    }
  }
  for (const Carried& state : program.states) {
    for (int row = 0; row < state.current->size && !state.next.is_constant(); ++row) {
      root(state.current, row) = int{root(state.next, row)};
    }
  }
  std::map<int, int> numbers;
  std::vector<int> parts;
  for (const Carried& state : program.states) {
    for (int row = 0; row < state.current->size; ++row) {
      parts.push_back(numbers.try_emplace(root(state.current, row), numbers.size()).first->second);
    }
  }
  return parts;
}

std::vector<int> set_rows(const RowMask& mask) {
  std::vector<int> rows;
  for (std::size_t row = 0; row < mask.size(); ++row) {
    if (mask[row] != 0) {
      rows.push_back(static_cast<int>(row));
    }
  }
  return rows;
}

NodeTable<bool> reached_nodes(const Program& program, const std::function<bool(Value user)>& passes,
                              NodeTable<bool> reached) {
  const std::vector<Value> nodes = program.nodes();
  for (bool changed = true; changed;) {
    for (const Value node : nodes) {
      reached[node] =
          reached[node] || node->is_input(Array::Parameter) ||
          (std::ranges::any_of(node->operands, [&](Value x) { return reached[x]; }) && passes(node));
    }
    changed = false;
    for (const Carried& state : program.states) {
      if (reached[state.next] && !reached[state.current]) {
        reached[state.current] = changed = true;
      }
    }
  }
  return reached;
}

} // namespace gradplan
