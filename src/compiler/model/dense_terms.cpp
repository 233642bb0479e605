#include "compiler/model/dense_terms.hpp"

#include "parser/limits.hpp"

#include <algorithm>

namespace gradplan {
namespace {

/// Counts saturate here, so that their products stay finite.
constexpr double too_many = 2.0 * limits::dense_terms;

/// How often the node evaluates its arguments, if it runs over variables of its own; otherwise 0.
double bindings(const CheckedModel& model, const Expr& node) {
  const bool aggregation = node.kind >= ExprKind::Sum && node.kind <= ExprKind::Argmin;
  const bool discrete = node.kind == ExprKind::Discrete || node.kind == ExprKind::UnnormDiscrete;
  if (node.variables.empty() || !(aggregation || discrete || node.kind == ExprKind::Determinant)) {
    return 0;
  }
  double count = 1;
  for (const VariableId variable : node.variables) {
    count = std::min(too_many, count * std::max(1, model.variable_size(variable)));
  }
  return count;
}

/// For each node, the terms in one evaluation of it.
std::vector<double> count_terms(const CheckedModel& model) {
  std::vector<double> terms;
  terms.reserve(model.expressions.size());
  for (const Expr& node : model.expressions) {
    double inside = 0;
    for (const ExprId argument : node.arguments) {
      inside = node.kind == ExprKind::Switch ? std::max(inside, terms[argument]) : inside + terms[argument];
    }
    const double count = bindings(model, node);
    terms.push_back(std::min(too_many, count > 0 ? count * (1 + inside) : inside));
  }
  return terms;
}

} // namespace

double limit_dense_terms(const CheckedModel& model, const Diagnostics& diagnostics) {
  const std::vector<double> terms = count_terms(model);
  double total = 0;
  double most = 0;
  Span costliest;
  const auto add = [&](ExprId root, std::int64_t times) {
    const double count = terms[root] * static_cast<double>(times);
    total += count;
    if (count > most) {
      most = count;
      costliest = model[root].span;
    }
  };
  for (const Cpf& cpf : model.cpfs) {
    add(cpf.body, model.fluents[cpf.fluent].size);
  }
  add(model.reward, 1);
  for (const auto* conditions : {&model.preconditions, &model.invariants, &model.terminations}) {
    for (const ExprId condition : *conditions) {
      add(condition, 1);
    }
  }
  if (total > limits::dense_terms) {
    diagnostics.exceed(costliest, "one step has too many aggregation terms, and this expression has the most",
                       limits::dense_terms);
  }
  return total;
}

} // namespace gradplan
