#include "compiler/lower/lowering.hpp"
#include "compiler/lower/one_hot.hpp"

#include <algorithm>
#include <numeric>

namespace gradplan {

int Lowering::width(const Expr& expr) const {
  return expr.type.kind == ValueKind::Object ? model_.type_size(expr.type.object_type) : 1;
}

std::int64_t Lowering::ground_at(const Fluent& fluent, const std::vector<MapPtr>& indices, int row) const {
  std::int64_t ground = 0;
  for (std::size_t i = 0; i < fluent.parameters.size(); ++i) {
    ground = ground * model_.type_size(fluent.parameters[i]) + indices[i]->at(row);
  }
  return ground;
}

std::vector<double> Lowering::sample(const Fluent& fluent, const std::vector<MapPtr>& indices,
                                     int rows) const {
  std::vector<double> values(rows);
  for (int row = 0; row < rows; ++row) {
    values[row] = fluent.value_at(ground_at(fluent, indices, row));
  }
  return values;
}

/// Reads a non-fluent of which some groundings are series.
Value Lowering::read_series(const Fluent& fluent, const std::vector<MapPtr>& indices, int rows) {
  const int first = model_.series->first_column(fluent.offset);
  std::vector<double> columns(model_.series->first_column(fluent.offset + fluent.size) - first);
  std::iota(columns.begin(), columns.end(), first);
  const Value own = apply(Op::Series, clock, graph_.constant(std::move(columns), ValueKind::Int));
  std::vector<int> places(rows);
  std::vector<double> varies(rows);
  for (int row = 0; row < rows; ++row) {
    const int column = model_.series_column(fluent, ground_at(fluent, indices, row));
    places[row] = std::max(column - first, 0);
    varies[row] = column >= 0 ? 1 : 0;
  }
  return select(graph_.constant(std::move(varies), ValueKind::Bool),
                gather(own, listed_map(std::move(places), own->size)),
                graph_.argument(sample(fluent, indices, rows)));
}

MapPtr Lowering::known_object(ExprId id, const Scope& scope) const {
  const Expr& expr = model_[id];
  if (expr.kind == ExprKind::Constant) {
    return scope.constant_index(static_cast<int>(expr.value), width(expr));
  }
  if (expr.kind == ExprKind::Variable) {
    return scope.index(expr.variables[0]);
  }
  if (expr.kind != ExprKind::Fluent || model_.fluents[expr.fluent].role != Role::NonFluent) {
    return nullptr;
  }
  std::vector<MapPtr> indices;
  for (const ExprId argument : expr.arguments) {
    if (!indices.emplace_back(known_object(argument, scope))) {
      return nullptr;
    }
  }
  const std::vector<double> objects = sample(model_.fluents[expr.fluent], indices, scope.size());
  return listed_map({objects.begin(), objects.end()}, width(expr));
}

Value Lowering::is_object(ExprId id, const Scope& scope, const MapPtr& rows, const MapPtr& objects) {
  if (const MapPtr known = known_object(id, scope)) {
    return equal(numbering(graph_, compose(rows, known)), numbering(graph_, objects));
  }
  const std::optional<Scope> smaller = narrower(id, scope);
  const MapPtr own_rows = smaller ? compose(rows, scope.onto(*smaller)) : rows;
  return gather(lower(id, smaller ? *smaller : scope), pair_map(own_rows, objects));
}

Value Lowering::same_object(ExprId a, ExprId b, const Scope& scope) {
  const MapPtr rows = scope.onto_parent(scope);
  if (const MapPtr known = known_object(b, scope)) {
    return is_object(a, scope, rows, known);
  }
  if (const MapPtr known = known_object(a, scope)) {
    return is_object(b, scope, rows, known);
  }
  const Value first = lower(a, scope);
  return apply(Op::AsBool, sum(first * lower(b, scope), row_map(scope.size(), width(model_[a]))));
}

Value Lowering::lower_object(ExprId id, const Scope& scope) {
  const Expr& expr = model_[id];
  if (known_object(id, scope) || narrower(id, scope)) {
    const VariableId value = fresh_variable();
    const Scope cells = scope.extended(value, width(expr));
    return is_object(id, scope, cells.onto_parent(scope), cells.index(value));
  }
  switch (expr.kind) {
  case ExprKind::Fluent: return lower_read(expr, scope);
  case ExprKind::If: return lower_branches(expr, scope);
  case ExprKind::Switch: return lower_switch(expr, scope);
  case ExprKind::Argmax:
  case ExprKind::Argmin: {
    const Value scores = lower_terms(expr.arguments[0], all_terms(scope, expr.variables));
    return smooth_argmax(expr.kind == ExprKind::Argmax ? scores : -scores, width(expr));
  }
  default: return lower_discrete(expr, scope);
  }
}

Value Lowering::read_at(const Expr& read, const Scope& scope, std::vector<MapPtr> indices) {
  const Fluent& fluent = model_.fluents[read.fluent];
  Value tensor = read.primed ? primed[read.fluent] : current[read.fluent];
  if (fluent.varies) {
    return read_series(fluent, indices, scope.size());
  }
  if (fluent.role == Role::NonFluent) {
    const auto constant = [&](std::vector<double> values) {
      return fluent.type.kind == ValueKind::Real
                 ? graph_.argument(std::move(values))
                 : graph_.constant(std::move(values), std::min(fluent.type.kind, ValueKind::Int));
    };
    if (fluent.type.kind == ValueKind::Object) {
      return equal(constant(sample(fluent, indices, scope.size())), numbering(graph_, indices.back()));
    }
    // A large table is never written out for the sake of a few entries.
    constexpr int kLargestWhole = 4096;
    if (fluent.size > std::max(scope.size(), kLargestWhole)) {
      return constant(sample(fluent, indices, scope.size()));
    }
    Value& whole = non_fluents_[read.fluent];
    if (!whole) {
      std::vector<double> values(fluent.size, fluent.default_value);
      for (const auto& [ground, value] : fluent.assigned) {
        values[ground] = value;
      }
      whole = constant(std::move(values));
    }
    tensor = whole;
  }
  MapPtr map = scope.constant_index(0, 1);
  for (const MapPtr& index : indices) {
    map = pair_map(map, index);
  }
  return gather(tensor, map);
}

/// An argument that structure does not decide is contracted with its one-hot row.
Value Lowering::lower_read(const Expr& read, const Scope& scope) {
  const bool object = read.type.kind == ValueKind::Object;
  const VariableId value = fresh_variable();
  const Scope result = object ? scope.extended(value, width(read)) : scope;
  Scope cells = result;
  std::vector<VariableId> nested;
  for (const ExprId argument : read.arguments) {
    nested.push_back(known_object(argument, scope) ? -1 : fresh_variable());
    if (nested.back() >= 0) {
      cells = cells.extended(nested.back(), width(model_[argument]));
    }
  }
  std::vector<MapPtr> indices;
  Value weight;
  for (std::size_t i = 0; i < nested.size(); ++i) {
    indices.push_back(nested[i] < 0 ? known_object(read.arguments[i], cells) : cells.index(nested[i]));
    if (nested[i] >= 0) {
      const Value chosen = is_object(read.arguments[i], scope, cells.onto_parent(scope), indices.back());
      weight = weight ? weight & chosen : chosen;
    }
  }
  if (object) {
    indices.push_back(cells.index(value));
  }
  const Value entries = read_at(read, cells, std::move(indices));
  if (!weight) {
    return entries;
  }
  const Value total = sum(guarded(weight, entries), cells.onto_parent(result));
  return entries->type == ValueKind::Bool ? apply(Op::AsBool, total) : total;
}

} // namespace gradplan
