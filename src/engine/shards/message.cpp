#include "engine/shards/message.hpp"

#include "runtime/tiled_array.hpp"

#include <gradplan/error.hpp>

namespace gradplan {
namespace {

MapPtr take_map(Message& message) {
  IndexMap map;
  message.take(map.from, map.to, map.axes, map.offset, map.listed, map.list);
  return std::make_shared<const IndexMap>(std::move(map));
}

Value take_node(Message& message, Graph& graph, const std::vector<Value>& earlier) {
  Node node;
  std::vector<int> operands;
  message.take(node.op, node.type, node.size, node.array, node.offset, node.values, node.argument, operands);
  for (const int operand : operands) {
    node.operands.push_back(earlier[operand]);
  }
  if (node.op == Op::Input) {
    return graph.input(node.array, node.offset, node.size, node.type);
  }
  if (node.op == Op::Gather) {
    return graph.gather(node.operands[0], take_map(message));
  }
  if (is_reduction(node.op)) {
    return graph.reduce(node.op, node.operands[0], take_map(message));
  }
  if (node.op != Op::Constant) {
    return graph.apply(node.op, std::move(node.operands));
  }
  const bool is_uniform = node.values.size() == 1;
  if (node.argument) {
    const Value argument = graph.argument(std::move(node.values));
    return is_uniform && node.size != 1 ? graph.gather(argument, collapse_map(node.size)) : argument;
  }
  return is_uniform ? graph.literal(node.values[0], node.size, node.type)
                    : graph.constant(std::move(node.values), node.type);
}

} // namespace

void Message::take_bytes(void* to, std::size_t count) {
  if (count > bytes_.size() - taken_) {
    throw Error(Error::Kind::Internal, "a message between shards ended early");
  }
  taken_ += bytes_.copy(static_cast<char*>(to), count, taken_);
}

void Message::put_rows(const TiledArray& array, int first, int count) {
  std::vector<double> values(array.slots());
  for (int row = first; row < first + count; ++row) {
    array.read(row, 0, values);
    put(values);
  }
}

void Message::take_rows(TiledArray& array, int first, int count) {
  std::vector<double> values;
  for (int row = first; row < first + count; ++row) {
    take(values);
    array.write(row, 0, values);
  }
}

void Message::put_program(const Program& program) {
  const std::vector<Value> nodes = program.nodes();
  NodeTable<int> places;
  put(nodes.size(), program.states.size(), program.outputs.size());
  for (int place = 0; const Value node : nodes) {
    places[node] = place++;
    std::vector<int> operands;
    for (const Value operand : node->operands) {
      operands.push_back(places[operand]);
    }
    put(node->op, node->type, node->size, node->array, node->offset, node->values, node->argument, operands);
    if (const MapPtr& map = node->map) {
      put(map->from, map->to, map->axes, map->offset, map->listed, map->list);
    }
  }
  for (const Carried& state : program.states) {
    put(places[state.current], places[state.next], state.slots);
  }
  for (const Output& output : program.outputs) {
    put(output.array, output.offset, places[output.value]);
  }
}

Program Message::take_program(Graph& graph) {
  std::vector<Value> nodes(next<std::size_t>());
  Program program;
  program.states.resize(next<std::size_t>());
  program.outputs.resize(next<std::size_t>());
  for (Value& node : nodes) {
    node = take_node(*this, graph, nodes);
  }
  for (Carried& state : program.states) {
    state.current = nodes[next<int>()];
    state.next = nodes[next<int>()];
    take(state.slots);
  }
  for (Output& output : program.outputs) {
    take(output.array, output.offset);
    output.value = nodes[next<int>()];
  }
  return program;
}

} // namespace gradplan
