#include "compiler/lower/lowering.hpp"
#include "compiler/lower/matrices.hpp"

#include <gradplan/error.hpp>

#include <algorithm>
#include <utility>

namespace gradplan {
namespace {

/// How many of an expression's `variables` it uses from its scope; it binds the rest.
std::size_t used_variables(const Expr& expr) {
  if (expr.kind == ExprKind::Variable ||
      (expr.kind >= ExprKind::MultivariateNormal && expr.kind <= ExprKind::Multinomial)) {
    return 1;
  }
  return expr.kind >= ExprKind::Cholesky && expr.kind <= ExprKind::PseudoInverse ? 2 : 0;
}

/// An int cannot be infinite, so division by zero gives NaN.
Value quotient(Value a, Value b) {
  return select(equal(stop(b), 0), std::numeric_limits<double>::quiet_NaN(), apply(Op::Floor, a / b));
}

Value remainder(Value a, Value b) {
  // Folding would drop the product with a literal zero, and its NaN with it.
  return b.is(0) ? quotient(a, b) : a - b * apply(Op::Floor, stop(a / b));
}

Value lower_unary(ExprKind kind, Value a) {
  static const std::map<ExprKind, Op> direct{{ExprKind::Negate, Op::Negate},
                                             {ExprKind::Not, Op::Not},
                                             {ExprKind::Abs, Op::Abs},
                                             {ExprKind::Sign, Op::Sign},
                                             {ExprKind::Floor, Op::Floor},
                                             {ExprKind::Round, Op::Round},
                                             {ExprKind::Sqrt, Op::Sqrt},
                                             {ExprKind::Exp, Op::Exp},
                                             {ExprKind::Ln, Op::Ln},
                                             {ExprKind::Sin, Op::Sin},
                                             {ExprKind::Cos, Op::Cos},
                                             {ExprKind::Tan, Op::Tan},
                                             {ExprKind::Asin, Op::Asin},
                                             {ExprKind::Acos, Op::Acos},
                                             {ExprKind::Atan, Op::Atan},
                                             {ExprKind::Sinh, Op::Sinh},
                                             {ExprKind::Cosh, Op::Cosh},
                                             {ExprKind::Tanh, Op::Tanh},
                                             {ExprKind::GammaFunction, Op::Gamma},
                                             {ExprKind::LnGamma, Op::LnGamma}};
  return kind == ExprKind::Ceil ? -apply(Op::Floor, -a) : apply(direct.at(kind), a);
}

/// A zero hides an infinite or NaN factor. A real fluent does so only from the left, which is cheaper.
Value product(Value a, Value b) {
  const Value source = b->op == Op::Gather ? b[0] : b;
  const bool guards = b->type != ValueKind::Real || (a->risky && std::ranges::count(source->values, 0.0) > 0);
  return guards && !b->risky ? guarded(b, a) : guarded(a, b);
}

Value lower_binary(ExprKind kind, Value a, Value b) {
  switch (kind) {
  case ExprKind::Add: return a + b;
  case ExprKind::Subtract: return a - b;
  case ExprKind::Multiply: return product(a, b);
  case ExprKind::Divide: return a / b;
  case ExprKind::Equivalent:
  case ExprKind::Equal: return equal(a, b);
  case ExprKind::NotEqual: return ~equal(a, b);
  case ExprKind::Less: return less(a, b);
  case ExprKind::LessEqual: return less_equal(a, b);
  case ExprKind::Greater: return less(b, a);
  case ExprKind::GreaterEqual: return less_equal(b, a);
  case ExprKind::Min: return min(a, b);
  case ExprKind::Max: return max(a, b);
  case ExprKind::Div: return quotient(a, b);
  case ExprKind::Mod:
  case ExprKind::Fmod: return remainder(a, b);
  case ExprKind::Pow: return power(a, b);
  case ExprKind::Log: return apply(Op::Ln, a) / apply(Op::Ln, b);
  case ExprKind::Hypot: return apply(Op::Sqrt, a * a + b * b);
  default: throw Error(Error::Kind::Internal, "an expression has no lowering");
  }
}

} // namespace

Lowering::Lowering(const CheckedModel& model, Graph& graph)
    : current(model.fluents.size()), primed(model.fluents.size()), model_(model), graph_(graph),
      guards_(model, current), samplers_(graph),
      next_variable_(static_cast<int>(model.variable_types.size())),
      reached_(graph.literal(1, 1, ValueKind::Bool)) {
  for (const Expr& expr : model.expressions) {
    std::vector<VariableId> free;
    bool draws = is_draw(expr.kind);
    for (const ExprId argument : expr.arguments) {
      free.insert(free.end(), free_variables_[argument].begin(), free_variables_[argument].end());
      draws = draws || draws_[argument];
    }
    std::erase_if(free,
                  [&](VariableId variable) { return std::ranges::count(expr.variables, variable) > 0; });
    std::copy_n(expr.variables.begin(), used_variables(expr), std::back_inserter(free));
    std::ranges::sort(free);
    free.erase(std::ranges::unique(free).begin(), free.end());
    free_variables_.push_back(std::move(free));
    draws_.push_back(draws);
  }
}

std::optional<Scope> Lowering::narrower(ExprId id, const Scope& scope) const {
  std::vector<VariableId> used = scope.variables();
  std::erase_if(
      used, [&](VariableId variable) { return !std::ranges::binary_search(free_variables_[id], variable); });
  if (draws_[id] || model_.binding_count(used) >= scope.size()) {
    return std::nullopt;
  }
  return Scope::dense(model_, used);
}

Value Lowering::lower(ExprId id, const Scope& scope) {
  const Expr& expr = model_[id];
  const bool object = expr.type.kind == ValueKind::Object;
  if (scope.size() == 0) {
    return graph_.literal(0, 0, object ? ValueKind::Bool : expr.type.kind);
  }
  const Span outer = std::exchange(graph_.span, expr.span);
  const Value value = object ? lower_object(id, scope) : lower_number(id, scope);
  graph_.span = outer;
  return value;
}

Value Lowering::lower_number(ExprId id, const Scope& scope) {
  const Expr& expr = model_[id];
  if (expr.kind == ExprKind::Constant) {
    return graph_.literal(expr.value, scope.size(), expr.type.kind);
  }
  if (const std::optional<Scope> smaller = narrower(id, scope)) {
    return gather(lower(id, *smaller), scope.onto(*smaller));
  }
  if (is_draw(expr.kind)) {
    return expr.kind >= ExprKind::MultivariateNormal ? lower_vector_draw(expr, scope)
                                                     : lower_draw(expr, scope);
  }
  if (expr.kind >= ExprKind::Sum && expr.kind <= ExprKind::Exists) {
    return lower_aggregation(expr, scope);
  }
  switch (expr.kind) {
  case ExprKind::Fluent: return lower_read(expr, scope);
  case ExprKind::If: return lower_branches(expr, scope);
  case ExprKind::Switch: return lower_switch(expr, scope);
  case ExprKind::Cholesky:
  case ExprKind::Inverse:
  case ExprKind::PseudoInverse:
  case ExprKind::Determinant: return lower_matrix(id, scope);
  default: return lower_rowwise(expr, scope);
  }
}

Value Lowering::lower_rowwise(const Expr& expr, const Scope& scope) {
  if (model_[expr.arguments[0]].type.kind == ValueKind::Object) {
    const Value same = same_object(expr.arguments[0], expr.arguments[1], scope);
    return expr.kind == ExprKind::Equal ? same : ~same;
  }
  if (expr.arguments.size() == 1) {
    return lower_unary(expr.kind, lower(expr.arguments[0], scope));
  }
  ExprId first = expr.arguments[0];
  ExprId second = expr.arguments[1];
  // A guard on either side exempts a draw's parameters from their range check.
  const bool commutes =
      expr.kind == ExprKind::And || expr.kind == ExprKind::Or || expr.kind == ExprKind::Multiply;
  if (commutes && draws_[first] && !draws_[second]) {
    std::swap(first, second);
  }
  const Value a = lower(first, scope);
  switch (expr.kind) {
  case ExprKind::And: return a & lower_if(a, second, scope);
  case ExprKind::Or: return a | lower_if(~a, second, scope);
  case ExprKind::Implies: return ~a | lower_if(a, second, scope);
  default: break;
  }
  const bool gated = expr.kind == ExprKind::Multiply && draws_[second];
  const Value b = gated ? lower_if(~equal(a, 0), second, scope) : lower(second, scope);
  const Value result = lower_binary(expr.kind, a, b);
  const bool whole_power =
      expr.kind == ExprKind::Pow && expr.type.kind == ValueKind::Int && result->op == Op::Pow;
  return whole_power ? through(apply(Op::Round, stop(result)), result) : result;
}

Value Lowering::lower_where(Value reached, ExprId id, const Scope& scope) {
  const Value outer = std::exchange(reached_, reached);
  const Value value = lower(id, scope);
  reached_ = outer;
  return value;
}

Value Lowering::lower_if(Value condition, ExprId id, const Scope& scope) {
  return lower_where(draws_[id] ? reached_ & condition : reached_, id, scope);
}

Value Lowering::lower_apart(ExprId id, const Scope& scope) {
  return lower_where(reduce(Op::Any, reached_), id, scope);
}

Value Lowering::lower_branches(const Expr& expr, const Scope& scope) {
  const Value condition = lower(expr.arguments[0], scope);
  if (condition.is(0) || condition.is(1)) {
    return lower(expr.arguments[condition.is(1) ? 1 : 2], scope);
  }
  const Value then = lower_if(condition, expr.arguments[1], scope);
  const Value otherwise = lower_if(~condition, expr.arguments[2], scope);
  return select(gather(condition, row_map(scope.size(), width(expr))), then, otherwise);
}

/// A weighted sum of the cases, which stays right when the subject is relaxed to probabilities.
Value Lowering::lower_switch(const Expr& expr, const Scope& scope) {
  const int cases = static_cast<int>(expr.arguments.size()) - 1;
  const Value subject = lower(expr.arguments[0], scope);
  std::map<ExprId, Value> weights;
  for (int value = 0; value < cases; ++value) {
    const Value chosen = gather(subject, strided_map({{scope.size(), cases}}, value, subject->size));
    Value& weight = weights[expr.arguments[value + 1]];
    weight = weight ? apply(Op::AsBool, weight + chosen) : chosen;
  }
  Value total = 0;
  for (const auto& [body, weight] : weights) {
    total =
        total + guarded(gather(weight, row_map(scope.size(), width(expr))), lower_if(weight, body, scope));
  }
  const bool number = expr.type.kind == ValueKind::Int || expr.type.kind == ValueKind::Real;
  return number ? total : apply(Op::AsBool, total);
}

Value Lowering::lower_matrix(ExprId id, const Scope& scope) {
  const Expr& expr = model_[id];
  const VariableId row = expr.variables[0];
  const VariableId column = expr.variables[1];
  std::vector<VariableId> others = draws_[id] ? scope.variables() : free_variables_[id];
  std::erase_if(others, [&](VariableId variable) { return variable == row || variable == column; });
  const Scope batch = Scope::dense(model_, others);
  const MatrixShape shape{batch.size(), model_.variable_size(row), model_.variable_size(column)};
  const Scope cells = batch.extended(row, shape.rows).extended(column, shape.columns);
  const Value matrix = lower_apart(expr.arguments[0], cells);
  if (expr.kind == ExprKind::Determinant) {
    return gather(determinant(matrix, shape), scope.onto(batch));
  }
  if (expr.kind != ExprKind::PseudoInverse) {
    return gather(expr.kind == ExprKind::Inverse ? inverse(matrix, shape) : cholesky(matrix, shape),
                  scope.onto(cells));
  }
  const bool square = model_.variable_types[row] == model_.variable_types[column];
  const Scope result = square ? cells : batch.extended(column, shape.columns).extended(row, shape.rows);
  return gather(pseudo_inverse(matrix, shape), scope.onto(result));
}

} // namespace gradplan
