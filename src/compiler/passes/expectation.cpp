#include "compiler/passes/expectation.hpp"

#include "compiler/passes/dataflow.hpp"

#include <algorithm>
#include <ranges>

namespace gradplan {
namespace {

bool is_noise_input(Value node) {
  return node->is_input(Array::Uniform) || node->is_input(Array::Normal);
}

NodeTable<bool> random_nodes(const std::vector<Value>& nodes) {
  NodeTable<bool> random;
  for (const Value node : nodes) {
    random[node] =
        is_noise_input(node) || std::ranges::any_of(node->operands, [&](Value x) { return random[x]; });
  }
  return random;
}

Value probability(Value x) {
  return min(max(x, 0), 1);
}

Value expected_comparison(Value node, Value a, Value b) {
  const ValueKind type = std::max(node[0]->type, node[1]->type);
  if (node->op != Op::Equal && (node[0]->is_input(Array::Uniform) || node[1]->is_input(Array::Uniform))) {
    return probability(node[0]->is_input(Array::Uniform) ? b : 1 - a);
  }
  if (type == ValueKind::Real) {
    return apply(node->op, a, b);
  }
  if (node->op == Op::Equal) {
    return type == ValueKind::Bool ? 1 - a - b + 2 * a * b : max(1 - abs(a - b), 0);
  }
  return probability(node->op == Op::Less ? b - a : b - a + 1);
}

Value expected_node(Value node, std::vector<Value> x, bool has_random_condition) {
  switch (node->op) {
  case Op::Input: return node->graph->literal(node->array == Array::Uniform ? 0.5 : 0, node->size);
  case Op::Either: return node->type == ValueKind::Bool ? probability(x[1]) : x[1];
  case Op::AsBool:
  case Op::Round:
  case Op::GammaDraw:
  case Op::PoissonDraw: return x[0];
  case Op::And:
  case Op::BinomialDraw: return x[0] * x[1];
  case Op::Not: return 1 - x[0];
  case Op::Or: return x[0] + x[1] * (1 - x[0]);
  case Op::All: return reduce(Op::Product, x[0], node->map);
  case Op::Any: return 1 - reduce(Op::Product, 1 - x[0], node->map);
  case Op::Select:
    return has_random_condition ? guarded(x[0], x[1]) + guarded(1 - x[0], x[2]) : rebuild(node, std::move(x));
  case Op::Equal:
  case Op::Less:
  case Op::LessEqual: return expected_comparison(node, x[0], x[1]);
  default: return rebuild(node, std::move(x));
  }
}

bool is_logic(Value node) {
  constexpr std::array kLogic{Op::Gather, Op::Not, Op::And, Op::Or, Op::All, Op::Any, Op::Select};
  return node->type == ValueKind::Bool && std::ranges::find(kLogic, node->op) != kLogic.end();
}

/// Adds the ways from each row of a node to those of one operand.
void add_ways(Value node, int operand, NodeTable<std::vector<int>>& ways) {
  const std::vector<int> targets = node->map ? node->map->targets() : std::vector<int>();
  for (int row = 0; row < (node->map ? node->map->from : node->size); ++row) {
    if (node->map || depends(node, operand, row)) {
      int& sum = ways[node[operand]][node->op == Op::Gather ? targets[row] : row];
      sum = std::min(sum + ways[node][is_reduction(node->op) ? targets[row] : row], 2);
    }
  }
}

} // namespace

bool is_bernoulli(Value node) {
  const Value sample = node->op == Op::Either ? node[0] : node;
  return sample->op == Op::Less && sample[0]->is_input(Array::Uniform);
}

Program expectation(const Program& program) {
  NodeTable<bool> random = random_nodes(program.nodes());
  return rewrite(program, [&](Value node, std::vector<Value> operands) {
    return random[node] ? expected_node(node, std::move(operands), node->op == Op::Select && random[node[0]])
                        : rebuild(node, std::move(operands));
  });
}

bool has_independent_outcomes(const Program& program) {
  const std::vector<Value> nodes = program.nodes();
  NodeTable<bool> random = random_nodes(nodes);
  if (std::ranges::any_of(program.outputs, [&](const Output& output) { return random[output.value]; })) {
    return false;
  }
  NodeTable<std::vector<int>> ways;
  for (const Value node : nodes) {
    ways[node].resize(random[node] ? node->size : 0);
  }
  for (const Carried& state : program.states) {
    std::ranges::for_each(ways[state.next], [](int& count) { ++count; });
  }
  for (const Value node : std::views::reverse(nodes)) {
    if (std::ranges::all_of(ways[node], [](int count) { return count == 0; })) {
      continue;
    }
    if (is_bernoulli(node) && !random[node[1]]) {
      add_ways(node, 0, ways);
    } else if (is_logic(node)) {
      for (int operand = 0; operand < std::ssize(node->operands); ++operand) {
        if (random[node[operand]]) {
          add_ways(node, operand, ways);
        }
      }
    } else if (!node->is_input(Array::Uniform) || std::ranges::max(ways[node]) > 1) {
      return false;
    }
  }
  return std::ranges::all_of(program.states, [&](const Carried& state) {
    return !random[state.next] || state.next->type == ValueKind::Bool;
  });
}

} // namespace gradplan
