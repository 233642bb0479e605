#include "compiler/lower/like_terms.hpp"
#include "compiler/lower/lowering.hpp"
#include "core/map_to_vector.hpp"

#include <algorithm>
#include <utility>

namespace gradplan {
namespace {

/// Smaller sums are not worth a second stage.
constexpr double kSmallestFactored = 64;

Op reduction_of(ExprKind kind) {
  switch (kind) {
  case ExprKind::Product: return Op::Product;
  case ExprKind::Minimum: return Op::Minimum;
  case ExprKind::Maximum: return Op::Maximum;
  case ExprKind::Forall: return Op::All;
  case ExprKind::Exists: return Op::Any;
  default: return Op::Sum;
  }
}

/// Puts 1 for each factor that is not finite and has a zero beside it, which `*` would have hidden.
Value hide_behind_zeros(Value factors, const MapPtr& to_row) {
  const Value vanishes = gather(reduce(Op::Any, equal(stop(factors), 0), to_row), to_row);
  return select(vanishes & ~apply(Op::IsFinite, factors), 1, factors);
}

} // namespace

/// A value over all combinations of some variables.
struct Lowering::Factor {
  Value value;
  std::vector<VariableId> variables;
};

Terms Lowering::all_terms(const Scope& scope, const std::vector<VariableId>& variables) const {
  Scope inner = scope;
  for (const VariableId variable : variables) {
    inner = inner.extended(variable, model_.variable_size(variable));
  }
  MapPtr to_row = inner.size() == 0 ? listed_map({}, scope.size()) : inner.onto_parent(scope);
  return {std::move(inner), std::move(to_row)};
}

Value Lowering::lower_terms(ExprId body, const Terms& over) {
  const bool per_row = draws_[body] && reached_->size > 1;
  const Value value = lower_where(per_row ? gather(reached_, over.to_row) : reached_, body, over.scope);
  terms += value.is_constant() ? 0 : value->size;
  return value;
}

void Lowering::collect_factors(ExprId id, std::vector<ExprId>& factors) const {
  const Expr& expr = model_[id];
  if (expr.kind == ExprKind::Multiply || expr.kind == ExprKind::And) {
    collect_factors(expr.arguments[0], factors);
    collect_factors(expr.arguments[1], factors);
  } else {
    factors.push_back(id);
  }
}

/// Variable elimination: sum_{i, j} a(i, j) * b(k, j) is sum_j b(k, j) * sum_i a(i, j).
Value Lowering::factored_sum(const Expr& expr, const Scope& scope) {
  std::vector<ExprId> parts;
  collect_factors(expr.arguments[0], parts);
  const auto is_shared = [&](VariableId variable) {
    return std::ranges::all_of(
        parts, [&](ExprId part) { return std::ranges::count(free_variables_[part], variable) > 0; });
  };
  const double dense = scope.size() * model_.binding_count(expr.variables);

  if (expr.variables.size() < 2 || dense < kSmallestFactored || draws_[expr.arguments[0]] ||
      scope.is_listed() || std::ranges::all_of(expr.variables, is_shared)) {
    return {};
  }
  std::vector<Factor> factors = map_to_vector(parts, [&](ExprId part) {
    return Factor{lower(part, Scope::dense(model_, free_variables_[part])), free_variables_[part]};
  });
  const auto multiply = [&](const Scope& over, const std::vector<Factor>& chosen) {
    Value product = graph_.literal(1, over.size(), ValueKind::Int);
    for (const Factor& factor : chosen) {
      product = guarded(product, gather(factor.value, over.onto(Scope::dense(model_, factor.variables))));
    }
    return product;
  };
  std::vector<VariableId> order;
  std::ranges::remove_copy_if(expr.variables, std::back_inserter(order), is_shared);
  std::ranges::copy_if(expr.variables, std::back_inserter(order), is_shared);
  for (const VariableId variable : order) {
    const auto uses = [&](const Factor& factor) {
      return std::ranges::count(factor.variables, variable) > 0;
    };
    std::vector<Factor> users;
    std::ranges::copy_if(factors, std::back_inserter(users), uses);
    std::erase_if(factors, uses);
    std::vector<VariableId> kept;
    for (const Factor& factor : users) {
      std::ranges::copy_if(factor.variables, std::back_inserter(kept), [&](VariableId other) {
        return other != variable && std::ranges::count(kept, other) == 0;
      });
    }
    std::ranges::sort(kept);
    const Terms over = all_terms(Scope::dense(model_, kept), {variable});
    const Value total = sum(multiply(over.scope, users), over.to_row);
    terms += total.is_constant() ? 0 : over.scope.size();
    factors.push_back({total, kept});
  }
  return multiply(scope, factors);
}

Value Lowering::lower_aggregation(const Expr& expr, const Scope& scope) {
  const Op op = reduction_of(expr.kind);
  const ExprId body = expr.arguments[0];
  std::optional<Terms> over;
  if (op != Op::Minimum && op != Op::Maximum) {
    over = guards_.sparse_terms(scope, expr.variables, body, operation(op).neutral);
  }
  Value result = !over && op == Op::Sum ? factored_sum(expr, scope) : Value();
  if (!result) {
    const Terms kept = over ? std::move(*over) : all_terms(scope, expr.variables);
    const Value values = lower_terms(body, kept);
    const bool hides = op == Op::Product && values->risky && is_rolled(model_, expr);
    result = reduce(op, hides ? hide_behind_zeros(values, kept.to_row) : values, kept.to_row);
  }
  return expr.kind == ExprKind::Average ? result / Scope::dense(model_, expr.variables).size() : result;
}

} // namespace gradplan
