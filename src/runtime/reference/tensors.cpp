// The part of Evaluator for operations that need a whole vector or matrix at once.
#include "runtime/reference/evaluator.hpp"

#include "compiler/model/dependencies.hpp"
#include "core/map_to_vector.hpp"
#include "runtime/reference/distributions.hpp"

#include <algorithm>

namespace gradplan::reference {
namespace {

/// The variables, bound outside the node, that select an entry of its result.
std::span<const VariableId> free_indices(const Expr& expr) {
  if (expr.kind < ExprKind::MultivariateNormal || expr.kind == ExprKind::Determinant) {
    return {};
  }
  return std::span(expr.variables).first(is_draw(expr.kind) ? 1 : 2);
}

/// Whether the expression's value can differ between two bindings of `variable`.
bool varies_with(const CheckedModel& model, std::span<const ExprId> nodes, VariableId variable) {
  return std::ranges::any_of(nodes, [&](ExprId id) {
    return is_draw(model[id].kind) || std::ranges::count(model[id].variables, variable) > 0;
  });
}

} // namespace

void Evaluator::find_tensor_scopes(ExprId id, std::vector<VariableId>& scope) {
  const Expr& expr = model_[id];
  const std::span<const VariableId> indices = free_indices(expr);
  if (expr.kind >= ExprKind::MultivariateNormal) {
    const std::vector<ExprId> nodes = nodes_of(model_, id);
    std::vector<VariableId>& own = tensor_scopes_[id];
    std::ranges::copy_if(scope, std::back_inserter(own), [&](VariableId variable) {
      return std::ranges::count(indices, variable) == 0 && varies_with(model_, nodes, variable);
    });
  }
  const std::size_t outer = scope.size();
  scope.insert(scope.end(), expr.variables.begin() + std::ssize(indices), expr.variables.end());
  for (const ExprId argument : expr.arguments) {
    if (!std::exchange(nodes_[argument].scoped, true)) {
      find_tensor_scopes(argument, scope);
    }
  }
  scope.resize(outer);
}

/// The values of `argument` over one or two variables, which keep the binding that they had.
Matrix Evaluator::gather(ExprId argument, std::span<const VariableId> variables) {
  const std::pair before(bindings_[variables.front()], bindings_[variables.back()]);
  Matrix result{.rows = variable_sizes_[variables[0]],
                .columns = variables.size() > 1 ? variable_sizes_[variables[1]] : 1,
                .values = {}};
  result.values.reserve(result.rows * result.columns);
  for_each_binding(variables, [&] {
    result.values.push_back(evaluate(argument));
    return true;
  });
  bindings_[variables.front()] = before.first;
  bindings_[variables.back()] = before.second;
  return result;
}

double Evaluator::pick_discrete(ExprId id) {
  const Expr& expr = model_[id];
  const std::vector<double> weights =
      expr.variables.empty() ? map_to_vector(expr.arguments, [&](ExprId x) { return evaluate(x); })
                             : gather(expr.arguments[0], expr.variables).values;
  return draw_discrete(expr.kind, weights, noise_for(id));
}

double Evaluator::tensor_entry(ExprId id) {
  std::pair key(id, map_to_vector(tensor_scopes_[id], [&](VariableId each) { return bindings_[each]; }));
  auto found = tensors_.find(key);
  if (found == tensors_.end()) {
    found = tensors_.emplace(std::move(key), compute_matrix(id)).first;
  }
  const Matrix& result = found->second;
  const Expr& expr = model_[id];
  const std::span<const VariableId> indices = free_indices(expr);
  if (indices.size() < 2) {
    return result.values[indices.empty() ? 0 : bindings_[indices[0]]];
  }
  const bool transposed = expr.kind == ExprKind::PseudoInverse &&
                          model_.variable_types[indices[0]] != model_.variable_types[indices[1]];
  return transposed ? result.at(bindings_[indices[1]], bindings_[indices[0]])
                    : result.at(bindings_[indices[0]], bindings_[indices[1]]);
}

Matrix Evaluator::compute_matrix(ExprId id) {
  const Expr& expr = model_[id];
  if (is_draw(expr.kind)) {
    return {.rows = variable_sizes_[expr.variables[0]], .columns = 1, .values = draw_vector(id)};
  }
  const Matrix matrix = gather(expr.arguments[0], expr.variables);
  fault_site_ = id;
  switch (expr.kind) {
  case ExprKind::Cholesky: return cholesky(matrix);
  case ExprKind::Inverse: return inverse(matrix);
  case ExprKind::PseudoInverse: return pseudo_inverse(matrix);
  default: return {.rows = 1, .columns = 1, .values = {determinant(matrix)}};
  }
}

std::vector<double> Evaluator::draw_vector(ExprId id) {
  const Expr& expr = model_[id];
  const std::span<const VariableId> bound = std::span(expr.variables).subspan(1);
  if (expr.kind == ExprKind::Multinomial) {
    const double trials = evaluate(expr.arguments[0]);
    const Matrix probabilities = gather(expr.arguments[1], bound.first(1));
    return draw_multinomial(trials, probabilities.values, noise_for(id));
  }
  const Matrix first = gather(expr.arguments[0], bound.first(1));
  if (expr.kind == ExprKind::Dirichlet) {
    return draw_dirichlet(first.values, noise_for(id));
  }
  const Matrix covariance = gather(expr.arguments[1], bound);
  const auto degrees =
      expr.kind == ExprKind::MultivariateStudent ? std::optional(evaluate(expr.arguments[2])) : std::nullopt;
  return draw_multivariate(first.values, covariance, degrees, noise_for(id));
}

} // namespace gradplan::reference
