#include "compiler/passes/prune.hpp"

#include <algorithm>

namespace gradplan {
namespace {

class Pruner {
public:
  Pruner(const Program& program, RowMask kept) : live_(live_rows(program)), kept_(std::move(kept)) {
    kept_.resize(std::max<std::size_t>(kept_.size(), program.extent(Array::Parameter)), 1);
    for (const Value node : program.nodes()) {
      if (node->is_input(Array::Parameter)) {
        std::copy_n(kept_.begin() + node->offset, node->size, live_[node].begin());
      }
      rows_[node] = set_rows(live_[node]);
      node->graph->span = node->span;
      if (!node.is_constant() && !rows_[node].empty()) {
        shrunk_[node] = shrink(node);
      }
    }
  }

  /// Some rows of a node. A dead row, which only an untaken branch asks for, reads as a live one.
  Value view(Value node, const MapPtr& wanted) {
    if (node.is_constant()) {
      return gather(node, wanted);
    }
    if (!shrunk_[node]) {
      return node->graph->literal(0, wanted->from, node->type);
    }
    return gather(shrunk_[node], compose(wanted, positions(node)));
  }

  MapPtr selection(Value node) { return listed_map(rows_[node], node->size); }
  Value shrunk(Value node) { return shrunk_[node]; }
  const std::vector<int>& rows(Value node) { return rows_[node]; }

private:
  MapPtr positions(Value node) {
    std::vector<int> position(node->size);
    for (std::size_t i = 0; i < rows_[node].size(); ++i) {
      position[rows_[node][i]] = static_cast<int>(i);
    }
    return listed_map(std::move(position), static_cast<int>(rows_[node].size()));
  }

  Value shrink(Value node) {
    const MapPtr own = selection(node);
    if (node->op == Op::Input) {
      const bool parameter = node->array == Array::Parameter;
      const auto offset =
          parameter ? std::count(kept_.begin(), kept_.begin() + node->offset, 1) : node->offset;
      return node->graph->input(node->array, static_cast<int>(offset), own->from, node->type);
    }
    if (node->op == Op::Gather) {
      return view(node[0], compose(own, node->map));
    }
    if (is_reduction(node->op)) {
      const RowMask live =
          map_to_vector(node->map->targets(), [&](int target) { return live_[node][target]; });
      const MapPtr terms = listed_map(set_rows(live), node[0]->size);
      return reduce(node->op, view(node[0], terms), compose(compose(terms, node->map), positions(node)));
    }
    return rebuild(node, map_to_vector(node->operands, [&](Value x) { return view(x, own); }));
  }

  NodeTable<RowMask> live_;
  RowMask kept_;
  NodeTable<std::vector<int>> rows_;
  NodeTable<Value> shrunk_;
};

} // namespace

Program prune(const Program& program, const RowMask& kept_parameters) {
  Pruner pruner(program, kept_parameters);
  Program result;
  for (const Carried& state : program.states) {
    if (const Value current = pruner.shrunk(state.current)) {
      const auto slots = map_to_vector(pruner.rows(state.current), [&](int row) { return state.slots[row]; });
      result.states.push_back({current, pruner.view(state.next, pruner.selection(state.current)), slots});
    }
  }
  for (const Output& output : program.outputs) {
    result.outputs.push_back(
        {output.array, output.offset, pruner.view(output.value, identity_map(output.value->size))});
  }
  return drop_unused_states(result);
}

} // namespace gradplan
