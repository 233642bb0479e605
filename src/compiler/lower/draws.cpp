#include "compiler/lower/lowering.hpp"
#include "compiler/lower/one_hot.hpp"
#include "core/map_to_vector.hpp"

namespace gradplan {

Value Lowering::checked(const Draw& draw) {
  faults.push_back(reduce(Op::Any, reached_ & ~draw.valid));
  return draw.value;
}

Value Lowering::lower_draw(const Expr& expr, const Scope& scope) {
  const Value a = lower(expr.arguments[0], scope);
  const Value b = expr.arguments.size() > 1 ? lower(expr.arguments[1], scope) : Value();
  return checked(samplers_.scalar(expr.kind, a, b));
}

Value Lowering::lower_discrete(const Expr& expr, const Scope& scope) {
  const Value weights =
      expr.variables.empty()
          ? stack(map_to_vector(expr.arguments, [&](ExprId id) { return lower(id, scope); }))
          : lower_terms(expr.arguments[0], all_terms(scope, expr.variables));
  return checked(samplers_.discrete(weights, width(expr), expr.kind == ExprKind::Discrete));
}

Value Lowering::lower_vector_draw(const Expr& expr, const Scope& scope) {
  const VariableId index = expr.variables[0];
  const int size = model_.variable_size(index);
  std::vector<VariableId> others = scope.variables();
  std::erase(others, index);
  const Scope batch = Scope::dense(model_, others);
  const Scope vector = batch.extended(expr.variables[1], size);
  const auto argument = [&](std::size_t i, const Scope& over) {
    return i < expr.arguments.size() ? lower_apart(expr.arguments[i], over) : Value();
  };
  const Value first = argument(0, expr.kind == ExprKind::Multinomial ? batch : vector);
  Draw draw;
  if (expr.kind == ExprKind::Dirichlet) {
    draw = samplers_.dirichlet(first, size);
  } else if (expr.kind == ExprKind::Multinomial) {
    draw = samplers_.multinomial(first, argument(1, vector), size);
  } else {
    const Value covariance = argument(1, vector.extended(expr.variables[2], size));
    draw = samplers_.multivariate(first, covariance, argument(2, batch), size);
  }
  return checked(
      {gather(draw.value, scope.onto(batch.extended(index, size))), gather(draw.valid, scope.onto(batch))});
}

} // namespace gradplan
