#include "compiler/passes/differentiate.hpp"

#include "compiler/passes/dataflow.hpp"
#include "kernel/arguments.hpp"

#include <ranges>

namespace gradplan {

Program differentiate(const Program& step, bool by_start) {
  const Value reward = step.outputs.at(0).value;
  Graph& graph = *reward->graph;
  NodeTable<bool> active;
  for (const Carried& state : step.states) {
    active[state.current] = by_start && state.current->type == ValueKind::Real;
  }
  active = reached_nodes(
      step, [](Value node) { return operation(node->op).adjoint != nullptr; }, std::move(active));
  NodeTable<Value> adjoints;
  const auto accumulate = [&](Value node, Value adjoint) {
    if (adjoint && active[node]) {
      adjoints[node] = adjoints[node] ? adjoints[node] + adjoint : adjoint;
    }
  };
  const auto carried_adjoint = [&](const Carried& state) {
    return graph.input(Array::Adjoint, state.current->offset, state.current->size);
  };

  accumulate(reward, graph.input(Array::Setting, kernel::Weight, 1));
  for (const Output& output : step.outputs | std::views::drop(1)) {
    accumulate(output.value, graph.input(Array::Feedback, output.offset, output.value->size));
  }
  const int features = step.extent(Array::Record);
  const Value discount = features > 0 ? graph.input(Array::Feedback, features, 1) : Value(1);
  for (const Carried& state : step.states) {
    accumulate(state.next, active[state.current] ? carried_adjoint(state) * discount : Value());
  }
  Program backward;
  const std::vector<Value> nodes = step.nodes();
  for (const Value node : std::views::reverse(nodes)) {
    graph.span = node->span;
    for (int i = 0; adjoints[node] && i < static_cast<int>(node->operands.size()); ++i) {
      accumulate(node[i], active[node[i]] ? operation(node->op).adjoint(node, i, adjoints[node]) : Value());
    }
    if (node->is_input(Array::Parameter) && adjoints[node]) {
      backward.outputs.push_back({Array::Gradient, node->offset, adjoints[node]});
    }
  }
  for (const Carried& state : step.states) {
    if (active[state.current]) {
      const Value adjoint = adjoints[state.current];
      backward.states.push_back(
          {carried_adjoint(state), adjoint ? adjoint : graph.literal(0, state.current->size), {}});
    }
  }
  return by_start ? backward : drop_unused_states(backward);
}

} // namespace gradplan
