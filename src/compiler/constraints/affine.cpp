#include "compiler/constraints/affine.hpp"

#include "compiler/ir/program.hpp"

#include <algorithm>

namespace gradplan {
namespace {

Affine scaled(Affine x, Value factor) {
  x.constant = guarded(factor, x.constant);
  for (AffineTerm& term : x.terms) {
    term.coefficient = term.coefficient * gather(factor, term.to_row);
  }
  return x;
}

Affine negated(const Affine& x) {
  return scaled(x, x.constant->graph->literal(-1, x.constant->size, ValueKind::Int));
}

Affine added(Affine a, const Affine& b) {
  a.constant = a.constant + b.constant;
  for (const AffineTerm& term : b.terms) {
    const auto same = std::ranges::find_if(a.terms, [&](const AffineTerm& other) {
      return other.action == term.action && other.to_row->targets() == term.to_row->targets() &&
             other.to_action->targets() == term.to_action->targets();
    });
    if (same == a.terms.end()) {
      a.terms.push_back(term);
    } else {
      same->coefficient = same->coefficient + term.coefficient;
    }
  }
  return a;
}

/// Each new row takes the terms of the row that it reads.
Affine gathered(Affine x, const MapPtr& map) {
  x.constant = gather(x.constant, map);
  for (AffineTerm& term : x.terms) {
    MapPtr old_terms = map;
    MapPtr to_row = identity_map(map->from);
    if (!term.to_row->is_identity()) {
      const Transposed by_row = transpose(*term.to_row);
      std::vector<int> sources;
      std::vector<int> rows;
      for (int row = 0; row < map->from; ++row) {
        const auto first = by_row.rows.begin();
        sources.insert(sources.end(), first + by_row.starts[map->at(row)],
                       first + by_row.starts[map->at(row) + 1]);
        rows.resize(sources.size(), row);
      }
      old_terms = listed_map(std::move(sources), term.to_row->from);
      to_row = listed_map(std::move(rows), map->from);
    }
    term = {term.action, compose(old_terms, term.to_action), to_row, gather(term.coefficient, old_terms)};
  }
  return x;
}

/// Adds up the entries that one row has for the same slot, so that `u + 2 * u <= 1` is still a bound.
void merge_repeats(AffineTerm& term) {
  if (term.to_action->is_injective()) {
    return;
  }
  const std::vector<int> old_slots = term.to_action->targets();
  const Transposed by_row = transpose(*term.to_row);
  std::vector<int> merged(old_slots.size());
  std::vector<int> latest(term.to_action->to, -1);
  std::vector<int> slots;
  std::vector<int> rows;
  for (int row = 0; row < term.to_row->to; ++row) {
    for (int i = by_row.starts[row]; i < by_row.starts[row + 1]; ++i) {
      const int slot = old_slots[by_row.rows[i]];
      if (latest[slot] < 0 || rows[latest[slot]] != row) {
        latest[slot] = static_cast<int>(slots.size());
        slots.push_back(slot);
        rows.push_back(row);
      }
      merged[by_row.rows[i]] = latest[slot];
    }
  }
  if (const int count = static_cast<int>(slots.size()); count < term.to_action->from) {
    term = {term.action, listed_map(std::move(slots), term.to_action->to),
            listed_map(std::move(rows), term.to_row->to),
            sum(term.coefficient, listed_map(std::move(merged), count))};
  }
}

Affine summed(Affine x, const MapPtr& map) {
  x.constant = sum(x.constant, map);
  for (AffineTerm& term : x.terms) {
    term.to_row = compose(term.to_row, map);
    merge_repeats(term);
  }
  return x;
}

std::optional<Affine> combine(Value node, const std::vector<Affine>& x) {
  const auto fixed = [&](int i) { return x[i].terms.empty(); };
  switch (node->op) {
  case Op::AsBool: return x[0];
  case Op::Negate: return negated(x[0]);
  case Op::Not: return added(negated(x[0]), {node->graph->literal(1, node->size, ValueKind::Int), {}});
  case Op::Add: return added(x[0], x[1]);
  case Op::Subtract: return added(x[0], negated(x[1]));
  case Op::Gather: return gathered(x[0], node->map);
  case Op::Sum: return summed(x[0], node->map);
  case Op::And:
  case Op::Multiply:
  case Op::Gate:
    if (fixed(0) || fixed(1)) {
      return fixed(0) ? scaled(x[1], node[0]) : scaled(x[0], node[1]);
    }
    return std::nullopt;
  case Op::Divide: return fixed(1) ? std::optional(scaled(x[0], 1 / node[1])) : std::nullopt;
  case Op::Select:
    return fixed(0) ? std::optional(added(scaled(x[1], node[0]), scaled(x[2], ~node[0]))) : std::nullopt;
  default: return std::nullopt;
  }
}

} // namespace

std::optional<Affine> as_affine(Value value) {
  NodeTable<Affine> forms;
  for (const Value node : ancestors({value})) {
    const auto operands = map_to_vector(node->operands, [&](Value x) { return forms[x]; });
    if (node->is_input(Array::Action)) {
      const MapPtr same = identity_map(node->size);
      const auto number = [&](int n) { return node->graph->literal(n, node->size, ValueKind::Int); };
      forms[node] = {number(0), {{node, same, same, number(1)}}};
    } else if (std::ranges::all_of(operands, [](const Affine& x) { return x.terms.empty(); })) {
      forms[node] = {node, {}};
    } else if (std::optional<Affine> form = combine(node, operands)) {
      forms[node] = std::move(*form);
    } else {
      return std::nullopt;
    }
  }
  Affine result = forms[value];
  std::erase_if(result.terms,
                [](const AffineTerm& term) { return term.coefficient->size == 0 || term.coefficient.is(0); });
  return result;
}

} // namespace gradplan
