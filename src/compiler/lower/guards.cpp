#include "compiler/lower/guards.hpp"

#include "core/map_to_vector.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace gradplan {
namespace {

constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();
/// A list costs an indirection, so it has to drop at least a quarter of the terms.
constexpr double kDensestList = 0.75;

using Tuple = std::vector<int>;

double truth(bool value) {
  return value ? 1 : 0;
}

double evaluate_strict(ExprKind kind, double a, double b) {
  if (std::isnan(a) || std::isnan(b)) {
    return kUnknown;
  }
  switch (kind) {
  case ExprKind::Add: return a + b;
  case ExprKind::Subtract: return a - b;
  case ExprKind::Equivalent:
  case ExprKind::Equal: return truth(a == b);
  case ExprKind::NotEqual: return truth(a != b);
  case ExprKind::Less: return truth(a < b);
  case ExprKind::LessEqual: return truth(a <= b);
  case ExprKind::Greater: return truth(a > b);
  default: return truth(a >= b);
  }
}

/// The set entries of one sparse non-fluent, grouped by the arguments that the enclosing scope binds.
struct Entries {
  const Expr* read = nullptr;
  std::vector<std::size_t> outer;
  std::unordered_map<std::int64_t, std::vector<Tuple>> by_outer;
};

Entries group_entries(const CheckedModel& model, const Expr& read, const std::vector<VariableId>& outer) {
  const Fluent& fluent = model.fluents[read.fluent];
  Entries entries{&read, {}, {}};
  for (std::size_t i = 0; i < read.arguments.size(); ++i) {
    const Expr& argument = model[read.arguments[i]];
    if (argument.kind == ExprKind::Variable && std::ranges::count(outer, argument.variables[0]) > 0) {
      entries.outer.push_back(i);
    }
  }
  std::vector<std::int64_t> grounds =
      map_to_vector(fluent.assigned, [](const auto& entry) { return entry.first; });
  for (int column = fluent.varies ? model.series->first_column(fluent.offset) : 0;
       fluent.varies && column < model.series->first_column(fluent.offset + fluent.size); ++column) {
    grounds.push_back(static_cast<std::int64_t>(model.series->index(column)) - fluent.offset);
  }
  for (std::int64_t ground : grounds) {
    Tuple objects(fluent.parameters.size());
    for (std::size_t i = objects.size(); i-- > 0; ground /= model.type_size(fluent.parameters[i])) {
      objects[i] = static_cast<int>(ground % model.type_size(fluent.parameters[i]));
    }
    std::int64_t key = 0;
    for (const std::size_t i : entries.outer) {
      key = key * model.type_size(fluent.parameters[i]) + objects[i];
    }
    entries.by_outer[key].push_back(std::move(objects));
  }
  return entries;
}

} // namespace

struct Guards::Search {
  std::vector<VariableId> variables;
  ExprId body = -1;
  double neutral = 0;
  std::vector<Entries> cover;
  /// The current row's terms.
  std::vector<Tuple> found;
};

Guards::Guards(const CheckedModel& model, const std::vector<Value>& tensors)
    : model_(model), tensors_(tensors), bound_(model.variable_types.size(), -1) {}

bool Guards::is_structure(const Expr& read) const {
  const Fluent& fluent = model_.fluents[read.fluent];
  if (fluent.role == Role::NonFluent) {
    return fluent.type.kind != ValueKind::Real || is_sparse(read);
  }
  const Value tensor = tensors_[read.fluent];
  return fluent.role == Role::Intermediate && fluent.type.kind != ValueKind::Object && tensor &&
         tensor.is_constant() && !tensor->argument;
}

bool Guards::is_sparse(const Expr& read) const {
  const Fluent& fluent = model_.fluents[read.fluent];
  return fluent.role == Role::NonFluent && fluent.default_value == 0 &&
         fluent.type.kind != ValueKind::Object &&
         fluent.parameters.size() >= (fluent.type.kind == ValueKind::Real ? 2U : 1U);
}

bool Guards::can_decide(ExprId id) const {
  const Expr& expr = model_[id];
  const auto any = [&] {
    return std::ranges::any_of(expr.arguments, [&](ExprId x) { return can_decide(x); });
  };
  const auto all = [&] {
    return std::ranges::all_of(
        expr.arguments, [&](ExprId x) { return model_[x].kind == ExprKind::Constant || can_decide(x); });
  };
  switch (expr.kind) {
  case ExprKind::Variable: return true;
  case ExprKind::Fluent: return is_structure(expr) && all();
  case ExprKind::Multiply:
  case ExprKind::Divide:
  case ExprKind::And:
  case ExprKind::Or:
  case ExprKind::Implies:
  case ExprKind::If: return any();
  default: return !expr.arguments.empty() && !is_draw(expr.kind) && all();
  }
}

double Guards::evaluate_read(const Expr& read) const {
  if (!is_structure(read)) {
    return kUnknown;
  }
  const Fluent& fluent = model_.fluents[read.fluent];
  std::int64_t ground = 0;
  for (std::size_t i = 0; i < read.arguments.size(); ++i) {
    const double object = evaluate(read.arguments[i]);
    if (std::isnan(object)) {
      return kUnknown;
    }
    ground = ground * model_.type_size(fluent.parameters[i]) + static_cast<int>(object);
  }
  if (fluent.role != Role::NonFluent) {
    return tensors_[read.fluent]->value(static_cast<int>(ground));
  }
  // Of a real matrix only the zeros are structure, and not those of a series.
  const double value = model_.series_column(fluent, ground) >= 0 ? kUnknown : fluent.value_at(ground);
  return fluent.type.kind == ValueKind::Real && value != 0 ? kUnknown : value;
}

double Guards::evaluate_absorbing(const Expr& expr) const {
  const double absorbing = truth(expr.kind == ExprKind::Or || expr.kind == ExprKind::Implies);
  const double first = evaluate(expr.arguments[0]);
  const double a = expr.kind == ExprKind::Implies ? 1 - first : first;
  if (a == absorbing) {
    return a;
  }
  const double b = evaluate(expr.arguments[1]);
  return b == absorbing ? b : a * b;
}

double Guards::evaluate(ExprId id) const {
  const Expr& expr = model_[id];
  const auto operand = [&](int i) { return evaluate(expr.arguments[i]); };
  switch (expr.kind) {
  case ExprKind::Constant: return expr.value;
  case ExprKind::Variable: return bound_[expr.variables[0]] < 0 ? kUnknown : bound_[expr.variables[0]];
  case ExprKind::Fluent: return evaluate_read(expr);
  case ExprKind::Negate: return -operand(0);
  case ExprKind::Not: return 1 - operand(0);
  case ExprKind::Multiply:
  case ExprKind::And:
  case ExprKind::Or:
  case ExprKind::Implies: return evaluate_absorbing(expr);
  case ExprKind::Divide:
  case ExprKind::Sum:
  case ExprKind::Exists: return operand(0) == 0 ? 0 : kUnknown;
  case ExprKind::Product:
  case ExprKind::Forall: return operand(0) == 1 ? 1 : kUnknown;
  case ExprKind::If: {
    const double condition = operand(0);
    const double taken = operand(condition == 0 ? 2 : 1);
    return !std::isnan(condition) || (!std::isnan(taken) && taken == operand(2)) ? taken : kUnknown;
  }
  default:
    const bool strict = expr.kind == ExprKind::Add || expr.kind == ExprKind::Subtract ||
                        (expr.kind >= ExprKind::Equivalent && expr.kind <= ExprKind::GreaterEqual);
    return strict ? evaluate_strict(expr.kind, operand(0), operand(1)) : kUnknown;
  }
}

Guards::Atoms Guards::cover(ExprId id, double neutral) const {
  const Expr& expr = model_[id];
  const auto of = [&](int i, double value) { return cover(expr.arguments[i], value); };
  const auto is = [&](int i, double value) {
    return model_[expr.arguments[i]].kind == ExprKind::Constant && model_[expr.arguments[i]].value == value;
  };
  // Where one side is enough, the one with more arguments leaves less to enumerate.
  const auto either = [](const Atoms& a, const Atoms& b) {
    return a.empty() || (!b.empty() && b[0]->arguments.size() > a[0]->arguments.size()) ? b : a;
  };
  const auto both = [](Atoms a, const Atoms& b) {
    if (a.empty() || b.empty()) {
      return Atoms();
    }
    a.insert(a.end(), b.begin(), b.end());
    return a;
  };
  const bool zero = neutral == 0;
  switch (expr.kind) {
  case ExprKind::Fluent: return zero && is_sparse(expr) ? Atoms{&expr} : Atoms();
  case ExprKind::Not: return of(0, 1 - neutral);
  case ExprKind::Multiply:
  case ExprKind::And: return zero ? either(of(0, 0), of(1, 0)) : both(of(0, 1), of(1, 1));
  case ExprKind::Or: return zero ? both(of(0, 0), of(1, 0)) : either(of(0, 1), of(1, 1));
  case ExprKind::Implies: return zero ? Atoms() : either(of(0, 0), of(1, 1));
  case ExprKind::Add:
  case ExprKind::Subtract: return is(0, neutral) ? of(1, 0) : both(of(0, neutral), of(1, 0));
  case ExprKind::If:
    return is(2, neutral) ? either(of(0, 0), of(1, neutral)) : both(of(1, neutral), of(2, neutral));
  case ExprKind::Negate:
  case ExprKind::Divide:
  case ExprKind::Sum:
  case ExprKind::Exists: return zero ? of(0, 0) : Atoms();
  case ExprKind::Product:
  case ExprKind::Forall: return zero ? Atoms() : of(0, 1);
  default: return {};
  }
}

void Guards::enumerate(Search& search, std::size_t position) {
  if (evaluate(search.body) == search.neutral) {
    return;
  }
  while (position < search.variables.size() && bound_[search.variables[position]] >= 0) {
    ++position;
  }
  if (position == search.variables.size()) {
    Tuple& term = search.found.emplace_back(search.variables);
    std::ranges::transform(term, term.begin(), [&](VariableId variable) { return bound_[variable]; });
    checked_rows(static_cast<double>(search.found.size()) * static_cast<double>(term.size() + 8));
    return;
  }
  const VariableId variable = search.variables[position];
  for (bound_[variable] = 0; bound_[variable] < model_.variable_size(variable); ++bound_[variable]) {
    enumerate(search, position + 1);
  }
  bound_[variable] = -1;
}

void Guards::enumerate_row(Search& search) {
  search.found.clear();
  if (search.cover.empty()) {
    enumerate(search, 0);
  }
  for (Entries& entries : search.cover) {
    const std::vector<ExprId>& arguments = entries.read->arguments;
    std::int64_t key = 0;
    for (const std::size_t i : entries.outer) {
      const VariableId variable = model_[arguments[i]].variables[0];
      key = key * model_.variable_size(variable) + bound_[variable];
    }
    for (const Tuple& objects : entries.by_outer[key]) {
      for (std::size_t i = 0; i < arguments.size(); ++i) {
        const Expr& argument = model_[arguments[i]];
        if (argument.kind == ExprKind::Variable &&
            std::ranges::count(search.variables, argument.variables[0]) > 0) {
          bound_[argument.variables[0]] = objects[i];
        }
      }
      enumerate(search, 0);
    }
    for (const VariableId variable : search.variables) {
      bound_[variable] = -1;
    }
  }
  std::ranges::sort(search.found);
  search.found.erase(std::ranges::unique(search.found).begin(), search.found.end());
}

std::optional<Terms> Guards::sparse_terms(const Scope& scope, const std::vector<VariableId>& variables,
                                          ExprId body, double neutral) {
  if (!can_decide(body)) {
    return std::nullopt;
  }
  Search search{variables, body, neutral, {}, {}};
  for (const Expr* read : cover(body, neutral)) {
    search.cover.push_back(group_entries(model_, *read, scope.variables()));
  }
  std::vector<Binding> bindings;
  std::vector<MapPtr> outer;
  for (const Binding& binding : scope.bindings()) {
    bindings.push_back({binding.variable, binding.extent, {}});
    outer.push_back(scope.index(binding.variable));
  }
  for (const VariableId variable : variables) {
    bindings.push_back({variable, model_.variable_size(variable), {}});
  }
  std::vector<int> rows;
  for (int row = 0; row < scope.size(); ++row) {
    for (std::size_t i = 0; i < outer.size(); ++i) {
      bound_[bindings[i].variable] = outer[i]->at(row);
    }
    enumerate_row(search);
    rows.resize(checked_rows(static_cast<double>(rows.size() + search.found.size())), row);
    for (const Tuple& term : search.found) {
      for (std::size_t i = 0; i < bindings.size(); ++i) {
        bindings[i].column.push_back(i < outer.size() ? bound_[bindings[i].variable]
                                                      : term[i - outer.size()]);
      }
    }
  }
  for (const Binding& binding : bindings) {
    bound_[binding.variable] = -1;
  }
  const int size = static_cast<int>(rows.size());
  if (size > kDensestList * (scope.size() * model_.binding_count(variables))) {
    return std::nullopt;
  }
  return Terms{Scope::listed(size, std::move(bindings)), listed_map(std::move(rows), scope.size())};
}

} // namespace gradplan
