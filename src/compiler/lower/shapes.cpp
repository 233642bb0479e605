#include "compiler/lower/shapes.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace gradplan {
namespace {

/// Up to this size a literal exponent becomes multiplications or a root, which a table's entry cannot.
constexpr double kLargestKeptExponent = 8;

/// For each variable, how many are in scope where it is bound, which is the same in like terms. Those of
/// vector draws and determinants get a negative number of their own.
std::vector<int> binding_depths(const CheckedModel& model) {
  std::vector<int> depths(model.variable_types.size());
  std::iota(depths.begin(), depths.end(), -static_cast<int>(depths.size()));
  std::vector<int> in_scope(model.expressions.size());
  const auto bind = [&](const std::vector<VariableId>& variables, int depth) {
    for (const VariableId variable : variables) {
      depths[variable] = depth++;
    }
    return depth;
  };
  for (const Cpf& cpf : model.cpfs) {
    in_scope[cpf.body] = bind(cpf.parameters, 0);
  }
  for (auto id = static_cast<ExprId>(model.expressions.size()); id-- > 0;) {
    const Expr& expr = model[id];
    const bool binds = expr.kind >= ExprKind::Sum && expr.kind <= ExprKind::UnnormDiscrete;
    const int inner = binds ? bind(expr.variables, in_scope[id]) : in_scope[id];
    for (const ExprId argument : expr.arguments) {
      in_scope[argument] = std::max(in_scope[argument], inner);
    }
  }
  return depths;
}

/// Twice the exponent of a power that must keep it as a literal, or else 0.
int kept_exponent(const CheckedModel& model, const Expr& expr) {
  if (expr.kind != ExprKind::Pow || model[expr.arguments[1]].kind != ExprKind::Constant) {
    return 0;
  }
  const double value = model[expr.arguments[1]].value;
  const bool kept = value == 0.5 || (value == std::floor(value) && std::abs(value) <= kLargestKeptExponent);
  return kept ? static_cast<int>(2 * value) : 0;
}

bool is_fixed_coin(const CheckedModel& model, const Expr& draw) {
  if (draw.kind != ExprKind::Bernoulli || !is_table_entry(model, model[draw.arguments[0]])) {
    return false;
  }
  const double probability = table_entry(model, model[draw.arguments[0]]);
  return probability >= 0 && probability <= 1;
}

bool vanishes(const Expr& expr, const std::vector<Shape>& shapes) {
  if (expr.kind == ExprKind::Constant) {
    return expr.value == 0;
  }
  return (expr.kind == ExprKind::Multiply || expr.kind == ExprKind::Negate) &&
         std::ranges::any_of(expr.arguments, [&](ExprId id) { return shapes[id].vanishes; });
}

/// In `a * (0 * b)` the zero hides a NaN in `a` only while it is a literal.
bool needs_literal_zero(const CheckedModel& model, const Expr& expr, const std::vector<Shape>& shapes) {
  return expr.kind == ExprKind::Multiply && model[expr.arguments[1]].kind == ExprKind::Multiply &&
         shapes[expr.arguments[1]].vanishes;
}

} // namespace

bool is_table_entry(const CheckedModel& model, const Expr& expr) {
  const auto is_constant = [&](ExprId id) { return model[id].kind == ExprKind::Constant; };
  return expr.kind == ExprKind::Constant ||
         (expr.kind == ExprKind::Fluent && model.fluents[expr.fluent].role == Role::NonFluent &&
          !model.fluents[expr.fluent].varies && std::ranges::all_of(expr.arguments, is_constant));
}

double table_entry(const CheckedModel& model, const Expr& expr) {
  if (expr.kind == ExprKind::Constant) {
    return expr.value;
  }
  std::int64_t ground = 0;
  for (const ExprId id : expr.arguments) {
    ground = ground * model.type_size(model[id].type.object_type) + static_cast<int>(model[id].value);
  }
  return model.fluents[expr.fluent].value_at(ground);
}

std::vector<Shape> shapes_of(const CheckedModel& model) {
  const std::vector<int> depths = binding_depths(model);
  std::map<std::vector<int>, int> numbers;
  std::vector<Shape> shapes;
  shapes.reserve(model.expressions.size());
  for (const Expr& expr : model.expressions) {
    Shape shape{.may_fail = is_draw(expr.kind) && !is_fixed_coin(model, expr),
                .vanishes = vanishes(expr, shapes)};
    const bool is_unique =
        expr.kind >= ExprKind::MultivariateNormal || needs_literal_zero(model, expr, shapes);
    // Ints and reals can share a table, since the operation above them has its own type.
    std::vector<int> key{expr.type.object_type, expr.type.kind == ValueKind::Bool ? 1 : 0};
    if (!is_table_entry(model, expr)) {
      key.insert(key.end(),
                 {static_cast<int>(expr.kind), static_cast<int>(expr.type.kind), expr.fluent,
                  expr.primed ? 1 : 0, kept_exponent(model, expr), static_cast<int>(expr.variables.size()),
                  is_unique ? static_cast<int>(shapes.size()) : -1});
      for (const VariableId variable : expr.variables) {
        key.insert(key.end(), {depths[variable], model.variable_types[variable]});
      }
      for (const ExprId argument : expr.arguments) {
        key.push_back(shapes[argument].number);
        shape.nodes += shapes[argument].nodes;
        shape.may_fail = shape.may_fail || shapes[argument].may_fail;
      }
    }
    shape.number = numbers.try_emplace(std::move(key), static_cast<int>(numbers.size())).first->second;
    shapes.push_back(shape);
  }
  return shapes;
}

} // namespace gradplan
