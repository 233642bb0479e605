#include "compiler/ir/program.hpp"

#include <algorithm>
#include <utility>

namespace gradplan {

std::vector<Value> Program::roots() const {
  std::vector<Value> result = map_to_vector(states, &Carried::next);
  for (const Output& output : outputs) {
    result.push_back(output.value);
  }
  return result;
}

std::vector<Value> Program::nodes() const {
  std::vector<Value> all = roots();
  for (const Carried& state : states) {
    all.push_back(state.current);
  }
  return ancestors(all);
}

int Program::extent(Array array) const {
  int end = 0;
  for (const Value node : nodes()) {
    if (node->is_input(array)) {
      end = std::max(end, node->offset + node->size);
    }
  }
  for (const Output& output : outputs) {
    if (output.array == array) {
      end = std::max(end, output.offset + output.value->size);
    }
  }
  return end;
}

std::vector<Value> ancestors(const std::vector<Value>& roots) {
  std::vector<bool> seen(roots.empty() ? 0 : roots[0]->graph->size());
  std::vector<Value> found;
  const auto visit = [&](Value node) {
    if (!seen[node->id]) {
      seen[node->id] = true;
      found.push_back(node);
    }
  };
  std::ranges::for_each(roots, visit);
  for (std::size_t done = 0; done < found.size();) {
    std::ranges::for_each(found[done++]->operands, visit);
  }
  std::ranges::sort(found, {}, [](Value node) { return node->id; });
  return found;
}

bool reads(Value value, Array array) {
  return std::ranges::any_of(ancestors({value}), [&](Value node) { return node->is_input(array); });
}

std::shared_ptr<const SeriesArray> series_of(const Program& program) {
  const std::vector<Value> roots = program.roots();
  return roots.empty() ? nullptr : roots.front()->graph->series;
}

double work(const Program& program) {
  constexpr int kNoiseCost = 15;
  double total = 0;
  for (const Value node : program.nodes()) {
    const bool noise = node->is_input(Array::Uniform) || node->is_input(Array::Normal);
    const double rows = is_reduction(node->op) ? node[0]->size : node->size;
    total += rows * (noise ? kNoiseCost : operation(node->op).cost);
  }
  return total;
}

std::string to_string(const Program& program) {
  static constexpr std::array<const char*, kArrayCount> kArrays{
      "state",   "adjoint", "action",   "parameter", "prepared", "uniform", "normal",
      "setting", "tape",    "gradient", "record",    "feedback", "result"};
  static constexpr std::array<const char*, 3> kTypes{"bool", "int", "real"};
  const auto name = [](Value node) { return "%" + std::to_string(node->id); };
  const auto place = [](Array array, int offset) {
    return std::string(kArrays[static_cast<int>(array)]) + "[" + std::to_string(offset) + "]";
  };
  std::string text;
  for (const Value node : program.nodes()) {
    text +=
        name(node) + ": " + kTypes[static_cast<int>(node->type)] + "[" + std::to_string(node->size) + "] = ";
    if (node->op == Op::Input) {
      text += place(node->array, node->offset);
    } else if (node.is_constant() && node->values.size() == 1) {
      text += std::to_string(node->values[0]);
    } else {
      text += operation(node->op).name;
    }
    for (const Value operand : node->operands) {
      text += " " + name(operand);
    }
    text += node->map && node->map->listed ? " by list" : "";
    text += node->span.line > 0 ? "  // line " + std::to_string(node->span.line) + "\n" : "\n";
  }
  for (const Carried& state : program.states) {
    text += name(state.current) + " <- " + name(state.next) + "\n";
  }
  for (const Output& output : program.outputs) {
    text += place(output.array, output.offset) + " <- " + name(output.value) + "\n";
  }
  return text;
}

Program rewrite(const Program& program, const Rewrite& rule) {
  NodeTable<Value> replaced;
  for (const Value node : program.nodes()) {
    std::vector<Value> operands = map_to_vector(node->operands, [&](Value x) { return replaced[x]; });
    node->graph->span = node->span;
    const Value replacement = rule(node, std::move(operands));
    replaced[node] = replacement;
  }
  Program result = program;
  for (Carried& state : result.states) {
    state.current = replaced[state.current];
    state.next = replaced[state.next];
  }
  for (Output& output : result.outputs) {
    output.value = replaced[output.value];
  }
  return result;
}

Program substitute(const Program& program, NodeTable<Value>& replacements) {
  return rewrite(program, [&](Value node, std::vector<Value> operands) {
    return replacements[node] ? replacements[node] : rebuild(node, std::move(operands));
  });
}

Program drop_unused_states(const Program& program) {
  NodeTable<Value> next;
  for (const Carried& state : program.states) {
    next[state.current] = state.next;
  }
  NodeTable<bool> needed;
  std::vector<Value> pending = Program{{}, program.outputs}.roots();
  while (!pending.empty()) {
    const Value node = pending.back();
    pending.pop_back();
    if (!std::exchange(needed[node], true)) {
      pending.insert(pending.end(), node->operands.begin(), node->operands.end());
      if (next[node]) {
        pending.push_back(next[node]);
      }
    }
  }
  Program result = program;
  std::erase_if(result.states, [&](const Carried& state) { return !needed[state.current]; });
  return result;
}

Program compact_inputs(const Program& program, Array array) {
  NodeTable<Value> moved;
  int offset = 0;
  for (const Value node : program.nodes()) {
    if (node->is_input(array)) {
      const Value input = node->graph->input(array, offset, node->size, node->type);
      moved[node] = input;
      offset += node->size;
    }
  }
  return substitute(program, moved);
}

} // namespace gradplan
