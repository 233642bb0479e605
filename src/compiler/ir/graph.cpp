#include "compiler/ir/graph.hpp"

#include "compiler/ir/simplify.hpp"
#include "compiler/ir/step_evaluator.hpp"

#include <gradplan/error.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>
#include <map>
#include <unordered_map>

namespace gradplan {
namespace {

/// A constant is not repeated beyond this many rows; it is read through the map instead.
constexpr int kLargestRepeat = 4096;

using Key = std::vector<std::uint64_t>;

template <class Words> std::size_t hash_words(const Words& words) {
  std::uint64_t hash = words.size();
  for (const auto word : words) {
    hash = std::rotl(hash ^ static_cast<std::uint64_t>(word), 23) * 0x9E3779B97F4A7C15ULL;
  }
  return hash;
}

struct KeyHash {
  std::size_t operator()(const Key& key) const { return hash_words(key); }
};

Key key_of(const Node& node) {
  Key key{static_cast<std::uint64_t>(node.op),     static_cast<std::uint64_t>(node.type),
          static_cast<std::uint64_t>(node.size),   static_cast<std::uint64_t>(node.array),
          static_cast<std::uint64_t>(node.offset), reinterpret_cast<std::uintptr_t>(node.map.get())};
  for (const Value operand : node.operands) {
    key.push_back(operand->id);
  }
  for (const double value : node.values) {
    key.push_back(std::bit_cast<std::uint64_t>(value));
  }
  return key;
}

ValueKind result_type(const Operation& info, const std::vector<Value>& operands) {
  ValueKind widest = info.type == TypeRule::Number ? ValueKind::Int : ValueKind::Bool;
  switch (info.type) {
  case TypeRule::Bool: return ValueKind::Bool;
  case TypeRule::Int: return ValueKind::Int;
  case TypeRule::Real: return ValueKind::Real;
  case TypeRule::First: return operands[0]->type;
  default:
    for (std::size_t i = info.conditions; i < operands.size(); ++i) {
      widest = std::max(widest, operands[i]->type);
    }
    return widest;
  }
}

Node make_node(Op op, std::vector<Value> operands, int size, MapPtr map = nullptr) {
  Node node;
  node.op = op;
  node.type = result_type(operation(op), operands);
  node.size = size;
  node.operands = std::move(operands);
  node.map = std::move(map);
  return node;
}

Node make_constant(std::vector<double> values, int size, ValueKind type, bool argument) {
  const auto differs = [](double a, double b) { return a != b; };
  if (values.empty() || (!argument && std::ranges::adjacent_find(values, differs) == values.end())) {
    values.resize(1);
  }
  Node node;
  node.type = type;
  node.size = size;
  node.values = std::move(values);
  node.argument = argument;
  return node;
}

KnownSign sign_of(const Node& node) {
  using enum KnownSign;
  // A quotient by less than this could overflow.
  constexpr double kLeastPositive = 1e-12;
  const std::vector<Value>& x = node.operands;
  switch (node.op) {
  case Op::Constant:
    if (node.argument || node.values.size() > 1 || node.values[0] < 0) {
      return Any;
    }
    return node.values[0] >= kLeastPositive ? Positive : NotNegative;
  case Op::Input: return node.array == Array::Uniform ? Positive : Any;
  case Op::Negate: return x[0]->op == Op::Ln && x[0][0]->is_input(Array::Uniform) ? Positive : Any;
  case Op::Gather: return x[0]->sign;
  case Op::Sum: return std::min(x[0]->sign, NotNegative);
  case Op::Multiply: return x[0] == x[1] ? NotNegative : Any;
  case Op::Add: return x[0]->sign == Any || x[1]->sign == Any ? Any : std::max(x[0]->sign, x[1]->sign);
  case Op::Max: return std::max(x[0]->sign, x[1]->sign);
  case Op::Abs:
  case Op::Sqrt: return NotNegative;
  default: return Any;
  }
}

/// Whether the node can make finite operands into something that is not.
bool can_fail(const Node& node) {
  switch (node.op) {
  case Op::Divide:
  case Op::Ln: return node.operands.back()->sign != KnownSign::Positive;
  case Op::Sqrt: return node.operands[0]->sign == KnownSign::Any;
  default: return operation(node.op).partial;
  }
}

bool is_risky(const Node& node) {
  if (node.op == Op::Constant) {
    return !std::ranges::all_of(node.values, [](double value) { return std::isfinite(value); });
  }
  if (node.type == ValueKind::Bool) {
    return false;
  }
  if (node.op == Op::Through) {
    return node.operands[0]->risky;
  }
  // It stands for a value that may have been, so the gates against that must stay.
  if (node.is_input(Array::Prepared) || node.is_input(Array::Tape)) {
    return true;
  }
  return can_fail(node) || std::ranges::any_of(node.operands, [](Value x) { return x->risky; });
}

} // namespace

struct Graph::Tables {
  std::deque<Node> nodes;
  std::unordered_map<Key, Value, KeyHash> known;
  std::multimap<std::size_t, MapPtr> maps;
};

Graph::Graph() : tables_(std::make_unique<Tables>()) {}
Graph::~Graph() = default;

int Graph::size() const {
  return static_cast<int>(tables_->nodes.size());
}

MapPtr Graph::intern(const MapPtr& map) {
  const std::size_t hash = hash_words(map->list) + hash_words(std::array{map->from, map->to, map->offset});
  const auto [first, last] = tables_->maps.equal_range(hash);
  const auto found = std::find_if(first, last, [&](const auto& entry) { return *entry.second == *map; });
  return found != last ? found->second : tables_->maps.emplace(hash, map)->second;
}

Value Graph::intern(Node node) {
  // Arguments that happen to be equal stay apart, or the source would depend on their values.
  Value unshared;
  Value& slot = node.argument ? unshared : tables_->known[key_of(node)];
  if (!slot) {
    node.graph = this;
    node.id = size();
    node.span = span;
    node.risky = is_risky(node);
    node.sign = sign_of(node);
    slot = Value(&tables_->nodes.emplace_back(std::move(node)));
  }
  return slot;
}

Value Graph::fold(Node node) {
  if (node.op == Op::Series || !std::ranges::all_of(node.operands, &Value::is_constant)) {
    return intern(std::move(node));
  }
  Value& slot = tables_->known[key_of(node)];
  if (!slot) {
    // The outcome of comparing real non-fluents may shape the generated code, so it is not an argument.
    const bool argument = node.type != ValueKind::Bool &&
                          std::ranges::any_of(node.operands, [](Value x) { return x->argument; });
    slot = intern(make_constant(evaluate_constant(node), node.size, node.type, argument));
  }
  return slot;
}

Value Graph::literal(double number, int size, ValueKind type) {
  return intern(make_constant({number}, size, type, false));
}

Value Graph::constant(std::vector<double> values, ValueKind type) {
  const int size = static_cast<int>(values.size());
  return intern(make_constant(std::move(values), size, type, false));
}

Value Graph::argument(std::vector<double> values) {
  const int size = static_cast<int>(values.size());
  return intern(make_constant(std::move(values), size, ValueKind::Real, size > 0));
}

Value Graph::input(Array array, int offset, int size, ValueKind type) {
  if (size == 0) {
    return literal(0, 0, type);
  }
  Node node;
  node.op = Op::Input;
  node.type = type;
  node.size = size;
  node.array = array;
  node.offset = offset;
  return intern(std::move(node));
}

Value Graph::apply(Op op, std::vector<Value> operands) {
  int size = 1;
  for (Value& operand : operands) {
    operand = operand ? operand : literal(operand.number_, 1, operand.kind_);
    if (operand->size != 1 && size != 1 && operand->size != size) {
      throw Error(Error::Kind::Internal, "operands of different sizes");
    }
    size = operand->size == 1 ? size : operand->size;
  }
  for (Value& operand : operands) {
    operand = operand->size == size ? operand : gather(operand, collapse_map(size));
  }
  if (!std::ranges::all_of(operands, &Value::is_constant)) {
    if (const Value simpler = simplify(op, operands)) {
      return simpler;
    }
  }
  return fold(make_node(op, std::move(operands), size));
}

Value Graph::gather(Value source, const MapPtr& map) {
  if (map->is_identity()) {
    return source;
  }
  if (map->from == 0) {
    return literal(0, 0, source->type);
  }
  if (source->op == Op::Gather) {
    return gather(source[0], compose(map, source->map));
  }
  Node node =
      make_node(Op::Gather, {source}, map->from, intern(map->to == 1 ? collapse_map(map->from) : map));
  const bool repeats =
      source->values.size() > 1 && !map->listed && map->from > std::max(map->to, kLargestRepeat);
  return repeats ? intern(std::move(node)) : fold(std::move(node));
}

Value Graph::reduce(Op op, Value terms, const MapPtr& map) {
  if (map->is_identity()) {
    return terms;
  }
  Node node = make_node(op, {terms}, map->to, intern(map->to == 1 ? collapse_map(map->from) : map));
  if (map->from == 0 || terms.is(operation(op).neutral)) {
    return literal(operation(op).neutral, map->to, node.type);
  }
  return fold(std::move(node));
}

Value apply(Op op, Value a, Value b, Value c) {
  const Value node = a ? a : (b ? b : c);
  if (!node) {
    throw Error(Error::Kind::Internal, "an operation on numbers alone has no graph");
  }
  std::vector<Value> operands{a, b, c};
  operands.resize(operation(op).arity);
  return node->graph->apply(op, std::move(operands));
}

Value gather(Value source, const MapPtr& map) {
  return source->graph->gather(source, map);
}

Value reduce(Op op, Value terms, const MapPtr& map) {
  return terms->graph->reduce(op, terms, map);
}

Value reduce(Op op, Value terms) {
  return reduce(op, terms, collapse_map(terms->size));
}

Value rebuild(Value like, std::vector<Value> operands) {
  if (operands == like->operands) {
    return like;
  }
  if (like->op == Op::Gather) {
    return gather(operands[0], like->map);
  }
  if (is_reduction(like->op)) {
    return reduce(like->op, operands[0], like->map);
  }
  return like->graph->apply(like->op, std::move(operands));
}

Value guarded(Value gate, Value x) {
  return apply(x->risky ? Op::Gate : Op::Multiply, gate, x);
}

} // namespace gradplan
