#include "runtime/reference/evaluator.hpp"

#include "runtime/reference/distributions.hpp"
#include "runtime/reference/functions.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace gradplan::reference {
namespace {

/// Non-fluents are held densely up to this many values in all, and searched beyond.
constexpr std::int64_t dense_budget = std::int64_t{1} << 22;

double truth(bool value) {
  return value ? 1 : 0;
}

/// Whether it is only looked up, and so is cheap and cannot fail.
bool is_plain(const CheckedModel& model, ExprId id) {
  const auto looked_up = [&](ExprId part) { return model[part].kind <= ExprKind::Variable; };
  return model[id].kind <= ExprKind::Fluent && std::ranges::all_of(model[id].arguments, looked_up);
}

} // namespace

Evaluator::Evaluator(const CheckedModel& model, const Values& values)
    : model_(model), step_(values.step), bindings_(model.variable_types.size()) {
  for (const TypeId type : model.variable_types) {
    variable_sizes_.push_back(model.type_size(type));
  }
  spread_non_fluents();
  nodes_.reserve(model.expressions.size());
  for (const Expr& expr : model.expressions) {
    nodes_.push_back(pack(expr, values));
  }
  std::vector<VariableId> scope;
  find_tensor_scopes(model.reward, scope);
  for (const auto* conditions : {&model.preconditions, &model.invariants, &model.terminations}) {
    for (const ExprId condition : *conditions) {
      find_tensor_scopes(condition, scope);
    }
  }
  for (const Cpf& cpf : model.cpfs) {
    scope = cpf.parameters;
    find_tensor_scopes(cpf.body, scope);
  }
}

void Evaluator::spread_non_fluents() {
  std::int64_t budget = dense_budget;
  for (const Fluent& fluent : model_.fluents) {
    std::vector<double>& dense = non_fluents_.emplace_back();
    if (fluent.role == Role::NonFluent && !fluent.varies && fluent.size <= budget) {
      budget -= fluent.size;
      dense.assign(fluent.size, fluent.default_value);
      for (const auto& [ground, value] : fluent.assigned) {
        dense[ground] = value;
      }
    }
  }
}

Evaluator::Node Evaluator::pack(const Expr& expr, const Values& values) {
  Node node{.kind = expr.kind, .constant = expr.value};
  node.first = expr.arguments.empty() ? -1 : expr.arguments[0];
  node.second = expr.arguments.size() < 2 ? -1 : expr.arguments[1];
  // A plain guard goes first on whichever side it was written, as in pyRDDLGym.
  const bool guards =
      expr.kind == ExprKind::Multiply || expr.kind == ExprKind::And || expr.kind == ExprKind::Or;
  if (guards && is_plain(model_, node.second) && !is_plain(model_, node.first)) {
    std::swap(node.first, node.second);
  }
  if (expr.kind == ExprKind::Variable) {
    node.first = expr.variables[0];
  }
  if (expr.kind == ExprKind::Fluent) {
    node.values = locate(expr, values);
    node.indices_begin = static_cast<int>(indices_.size());
    for (const ExprId id : expr.arguments) {
      const Expr& argument = model_[id];
      indices_.push_back({.variable = argument.kind == ExprKind::Variable ? argument.variables[0] : -1,
                          .argument = id,
                          .size = model_.type_size(argument.type.object_type)});
    }
    node.indices_end = static_cast<int>(indices_.size());
  }
  return node;
}

const double* Evaluator::locate(const Expr& read, const Values& values) const {
  const Fluent& fluent = model_.fluents[read.fluent];
  switch (fluent.role) {
  case Role::State: return (read.primed ? values.next : values.state).data() + fluent.offset;
  case Role::Action: return values.action.data() + fluent.offset;
  case Role::Intermediate: return values.intermediate.data() + fluent.offset;
  case Role::Observation: return values.observation.data() + fluent.offset;
  case Role::NonFluent: break;
  }
  return non_fluents_[read.fluent].empty() ? nullptr : non_fluents_[read.fluent].data();
}

void Evaluator::reseed(std::uint64_t noise) {
  random_ = Random(noise);
  drew_ = false;
}

Random& Evaluator::noise_for(ExprId id) {
  drew_ = true;
  fault_site_ = id;
  return random_;
}

bool Evaluator::first_binding(std::span<const VariableId> variables) {
  for (const VariableId variable : variables) {
    bindings_[variable] = 0;
  }
  return std::ranges::all_of(variables, [&](VariableId variable) { return variable_sizes_[variable] > 0; });
}

bool Evaluator::next_binding(std::span<const VariableId> variables) {
  for (std::size_t i = variables.size(); i-- > 0;) {
    if (++bindings_[variables[i]] < variable_sizes_[variables[i]]) {
      return true;
    }
    bindings_[variables[i]] = 0;
  }
  return false;
}

double Evaluator::evaluate(ExprId id) {
  const Node& node = nodes_[id];
  switch (node.kind) {
  case ExprKind::Constant: return node.constant;
  case ExprKind::Variable: return bindings_[node.first];
  case ExprKind::Fluent: return read(node, id);
  case ExprKind::Negate: return 0 - evaluate(node.first);
  case ExprKind::Multiply: return multiply(node);
  case ExprKind::Not: return truth(evaluate(node.first) == 0);
  case ExprKind::And: return truth(evaluate(node.first) != 0 && evaluate(node.second) != 0);
  case ExprKind::Or: return truth(evaluate(node.first) != 0 || evaluate(node.second) != 0);
  case ExprKind::Implies: return truth(evaluate(node.first) == 0 || evaluate(node.second) != 0);
  case ExprKind::If: return evaluate(evaluate(node.first) != 0 ? node.second : model_[id].arguments[2]);
  case ExprKind::Switch: return evaluate(model_[id].arguments[1 + static_cast<int>(evaluate(node.first))]);
  default: return node.kind <= ExprKind::LnGamma ? evaluate_operands(node) : evaluate_rest(id);
  }
}

double Evaluator::read(const Node& node, ExprId id) {
  std::int64_t ground = 0;
  for (int i = node.indices_begin; i < node.indices_end; ++i) {
    const Index& index = indices_[i];
    const int object =
        index.variable >= 0 ? bindings_[index.variable] : static_cast<int>(evaluate(index.argument));
    ground = (ground * index.size) + object;
  }
  if (node.values != nullptr) {
    return node.values[ground];
  }
  const Fluent& fluent = model_.fluents[model_[id].fluent];
  const int column = model_.series_column(fluent, ground);
  return column >= 0 ? model_.series->at(column, step_) : fluent.value_at(ground);
}

/// A zero on either side wins even against infinity or NaN, so that a factor can act as a guard.
double Evaluator::multiply(const Node& node) {
  const double a = evaluate(node.first);
  if (a == 0) {
    return 0;
  }
  const double b = evaluate(node.second);
  return b == 0 ? 0 : a * b;
}

double Evaluator::evaluate_operands(const Node& node) {
  const double a = evaluate(node.first);
  const double b = node.second >= 0 ? evaluate(node.second) : 0;
  switch (node.kind) {
  case ExprKind::Add: return a + b;
  case ExprKind::Subtract: return a - b;
  case ExprKind::Divide: return a / b;
  case ExprKind::Equivalent: return truth((a != 0) == (b != 0));
  case ExprKind::Equal: return truth(a == b);
  case ExprKind::NotEqual: return truth(a != b);
  case ExprKind::Less: return truth(a < b);
  case ExprKind::LessEqual: return truth(a <= b);
  case ExprKind::Greater: return truth(a > b);
  case ExprKind::GreaterEqual: return truth(a >= b);
  default: return apply_function(node.kind, a, b);
  }
}

double Evaluator::evaluate_rest(ExprId id) {
  const Expr& expr = model_[id];
  if (expr.kind <= ExprKind::Exists) {
    return aggregate(expr);
  }
  if (expr.kind <= ExprKind::Argmin) {
    return pick_best(expr);
  }
  if (expr.kind <= ExprKind::Kumaraswamy) {
    const double a = evaluate(expr.arguments[0]);
    const double b = expr.arguments.size() > 1 ? evaluate(expr.arguments[1]) : 0;
    return draw_scalar(expr.kind, a, b, noise_for(id));
  }
  return expr.kind <= ExprKind::UnnormDiscrete ? pick_discrete(id) : tensor_entry(id);
}

double Evaluator::aggregate(const Expr& expr) {
  const ExprId body = expr.arguments[0];
  // Folds the terms into `result`, and stops early once it is `settled`, which NaN never is.
  constexpr double never = std::numeric_limits<double>::quiet_NaN();
  const auto fold = [&](double result, double settled, const auto& combine) {
    for_each_binding(expr.variables, [&] {
      result = combine(result, evaluate(body));
      return result != settled;
    });
    return result;
  };
  const auto function = [](ExprKind kind) {
    return [kind](double a, double b) { return apply_function(kind, a, b); };
  };
  const auto latest = [](double /*earlier*/, double term) { return truth(term != 0); };
  constexpr double infinity = std::numeric_limits<double>::infinity();

  switch (expr.kind) {
  case ExprKind::Sum: return fold(0, never, std::plus());
  case ExprKind::Product: return fold(1, 0, [](double a, double b) { return b == 0 ? 0 : a * b; });
  case ExprKind::Minimum: return fold(infinity, never, function(ExprKind::Min));
  case ExprKind::Maximum: return fold(-infinity, never, function(ExprKind::Max));
  case ExprKind::Forall: return fold(1, 0, latest);
  case ExprKind::Exists: return fold(0, 1, latest);
  default: return fold(0, never, std::plus()) / model_.binding_count(expr.variables);
  }
}

double Evaluator::pick_best(const Expr& expr) {
  const double direction = expr.kind == ExprKind::Argmax ? 1 : -1;
  double best_value = -std::numeric_limits<double>::infinity();
  int best = 0;
  for_each_binding(expr.variables, [&] {
    const double value = direction * evaluate(expr.arguments[0]);
    if (value > best_value) {
      best_value = value;
      best = bindings_[expr.variables[0]];
    }
    return true;
  });
  return best;
}

} // namespace gradplan::reference
