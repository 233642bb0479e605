#include "compiler/emit/step_writer.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace gradplan {
namespace {

bool yields_mask(Op op) {
  return operation(op).type == TypeRule::Bool && op != Op::AsBool;
}

} // namespace

std::string StepWriter::literal(double number) {
  if (!std::isfinite(number)) {
    return std::isnan(number) ? "splat(GRADPLAN_INFINITY * 0)"
                              : text("splat(", number < 0 ? "-" : "", "GRADPLAN_INFINITY)");
  }
  std::array<char, 32> digits{};
  char* end =
      std::to_chars(digits.data(), digits.data() + digits.size(), number, std::chars_format::scientific).ptr;
  return text("splat(", std::string(digits.data(), end), ")");
}

std::string StepWriter::define(const char* type, const std::string& expression, bool fixed) {
  if (fixed && (kept_.contains(expression) || std::ssize(kept_) < layout_.mapping.most_kept())) {
    const auto [entry, added] = kept_.try_emplace(expression, text("kept", kept_.size()));
    if (added) {
      members_.add(type, " ", entry->second, ";");
      setup_.add(entry->second, " = ", expression, ";");
    }
    return entry->second;
  }
  std::string name = fresh("v");
  body_.add("const ", type, " ", name, " = ", expression, ";");
  return name;
}

std::string StepWriter::index(const MapPtr& map, Cursor& cursor) {
  if (map.get() == cursor.reduced) {
    return cursor.reduced_row;
  }
  const MapPtr from_counter = cursor.order ? compose(cursor.order, map) : map;
  if (from_counter->is_identity()) {
    return cursor.counter;
  }
  std::string expression = text(from_counter->offset);
  if (from_counter->listed) {
    expression = text("f.index(", layout_.tables.add_indices(from_counter->list), " + ", cursor.counter, ")");
  } else if (from_counter->axes.empty()) {
    return expression;
  }
  int weight = from_counter->from;
  for (const Axis& axis : from_counter->axes) {
    const bool leads = weight == from_counter->from;
    weight /= axis.extent;
    const auto named = cursor.digits.find({weight, axis.extent});
    const std::string digit = named != cursor.digits.end()
                                  ? named->second
                                  : text("int(unsigned(", cursor.counter, ") / ", weight,
                                         leads ? "" : text(" % ", axis.extent), ")");
    expression += axis.stride == 0 ? "" : text(" + ", digit, " * ", axis.stride);
  }
  std::string& name = cursor.indices[expression];
  name = name.empty() ? define(from_counter->listed ? "Index" : "int", expression, cursor.fixed) : name;
  return name;
}

std::string StepWriter::memory(Value node, const std::string& row) {
  if (const auto slot = stored_.find(node->id); slot != stored_.end()) {
    touched_.insert(node->id);
    return text("f.work[slot", slot->second, " + ", row, "]");
  }
  const std::string at =
      text("[", node->offset + (node->array == Array::Normal ? layout_.uniforms : 0), " + ", row, "]");
  switch (node->array) {
  case Array::Parameter:
  case Array::Prepared: return "f.parameters" + at;
  case Array::Tape: return "f.tape" + at;
  case Array::Feedback: return "f.feedback" + at;
  case Array::Setting: return "f.settings" + at;
  case Array::Uniform:
  case Array::Normal: return "f.noise" + at;
  default: return text("state[", state_offsets_.at(node->id), " + ", row, "]");
  }
}

std::string StepWriter::constant(Value node, Cursor& cursor) {
  const bool uniform = node->values.size() == 1;
  if (uniform && !node->argument) {
    return literal(node->values[0]);
  }
  if (!uniform && !cursor.term.empty()) {
    return contracted_constant(node, cursor);
  }
  if (!uniform && cursor.order) {
    // Laid out in the loop's own order, which saves reading the row's number first.
    const auto [entry, added] = reordered_.try_emplace({node->id, cursor.order}, 0);
    if (added) {
      entry->second = layout_.tables.add_reals(
          map_to_vector(cursor.order->targets(), [&](int row) { return node->values[row]; }));
    }
    return define("Real", text("f.real(", entry->second, " + ", cursor.counter, ")"), cursor.fixed);
  }
  return read(node, identity_map(node->size), cursor);
}

/// Laid out so that a CPU reads along a row, and neighbouring workers of a GPU read neighbouring values.
std::string StepWriter::contracted_constant(Value node, const Cursor& cursor) {
  const int rows = cursor.reduced->to;
  const int terms = node->size / rows;
  const bool by_term = layout_.mapping.workers > 1;
  const auto [entry, added] = contracted_.try_emplace({node->id, cursor.reduced}, 0);
  if (added) {
    const std::vector<int> order = transpose(*cursor.reduced).rows;
    std::vector<double> values(node->size);
    for (int at = 0; at < node->size; ++at) {
      values[by_term ? at % terms * rows + at / terms : at] = node->values[order[at]];
    }
    entry->second = layout_.tables.add_reals(values);
  }
  return define("Real",
                text("f.real(", entry->second, " + ", cursor.reduced_row, " * ", by_term ? 1 : terms, " + ",
                     cursor.term, " * ", by_term ? rows : 1, ")"),
                false);
}

std::string StepWriter::read(Value source, const MapPtr& map, Cursor& cursor) {
  if (source.is_constant()) {
    const auto [entry, added] = tabled_.try_emplace(source->id, 0);
    entry->second = added ? layout_.tables.add_reals(source->values) : entry->second;
    if (source->values.size() == 1) {
      return define("Real", text("f.real(", entry->second, ")"), true);
    }
    const std::string row = index(map, cursor);
    // A kept value may only follow from other kept values.
    return define("Real", text("f.real(", entry->second, " + ", row, ")"),
                  cursor.fixed && !row.starts_with('v'));
  }
  if (source->size == 1 &&
      (source->op != Op::Input || is_in_registers(source, layout_.mapping, layout_.prefetch))) {
    return real(source, owned_cursor(1));
  }
  const bool own_row = map->is_identity() && cursor.reduced == nullptr;
  needs_sync_ = needs_sync_ || (!own_row && unsynced_.contains(source->id));
  return define("Real", memory(source, source->size == 1 ? "0" : index(map, cursor)), false);
}

StepWriter::Variable StepWriter::compute(Value node, Cursor& cursor) {
  if (node.is_constant()) {
    return {constant(node, cursor)};
  }
  const bool fetched = node->op == Op::Input && is_in_registers(node, layout_.mapping, layout_.prefetch);
  if (stored_.contains(node->id) || (node->op == Op::Input && !fetched)) {
    return {read(node, identity_map(node->size), cursor)};
  }
  if (fetched) {
    const std::string ahead = fresh("ahead");
    const std::string load = text(ahead, " = f.next_", node->array == Array::Tape ? "tape[" : "parameters[",
                                  node->offset, " + ", cursor.counter, "];");
    members_.add("Real ", ahead, ";");
    fetch_.add(load);
    const std::string name = fresh("v");
    early_.add("const Real ", name, " = ", ahead, ";");
    early_.add("if (f.has_next) ", load);
    return {name};
  }
  if (node->op == Op::Gather) {
    return {read(node[0], node->map, cursor)};
  }
  const Operation& info = operation(node->op);
  if (info.name == "first") {
    return value(node[0], cursor);
  }
  std::string operands;
  for (int i = 0; i < info.arity; ++i) {
    operands += text(i > 0 ? ", " : "", i < info.conditions ? mask(node[i], cursor) : real(node[i], cursor));
  }
  const bool is_mask = yields_mask(node->op);
  return {define(is_mask ? "Mask" : "Real", text(info.name, "(", operands, ")"), false), is_mask};
}

StepWriter::Variable StepWriter::value(Value node, Cursor& cursor) {
  if (const auto known = cursor.values.find(node->id); known != cursor.values.end()) {
    return known->second;
  }
  const Variable variable = compute(node, cursor);
  return cursor.values[node->id] = variable;
}

std::string StepWriter::real(Value node, Cursor& cursor) {
  const Variable variable = value(node, cursor);
  return variable.mask ? text("as_real(", variable.name, ")") : variable.name;
}

std::string StepWriter::mask(Value node, Cursor& cursor) {
  const Variable variable = value(node, cursor);
  return variable.mask ? variable.name : text("as_mask(", variable.name, ")");
}

} // namespace gradplan
