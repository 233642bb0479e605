// The part of ExpressionChecker that resolves names and variables.
#include "compiler/model/expression_checker.hpp"

#include "parser/limits.hpp"

#include <algorithm>

namespace gradplan {
namespace {

using syntax::Form;

std::string_view unprimed(std::string_view name) {
  return name.ends_with('\'') ? name.substr(0, name.size() - 1) : name;
}

std::string rebinding_message(const syntax::Word& name, const syntax::Expr* outer) {
  const std::string message = ticked(name.text) + " is bound again";
  if (outer == nullptr || outer->operands[0].bracketed || outer->operands[0].form != Form::Binary) {
    return message + ", which hides the outer one";
  }
  const std::string head = std::string(outer->word.text) + "_{...}";
  return message + ": the " + head + " on line " + std::to_string(outer->span.line) +
         " reaches as far right as it can, so it takes in this one; to end it sooner write (" + head +
         " ...)";
}

} // namespace

ExprId ExpressionChecker::check_name(const syntax::Expr& expr, TypeId hint) {
  const std::string_view name = expr.word.text;
  const bool bare = expr.operands.empty();
  if (const std::optional<FluentId> fluent = symbols_.find_fluent(unprimed(name))) {
    const Fluent& declared = model_.fluents[*fluent];
    const bool fits = declared.parameters.empty() && declared.type.object_type == hint;
    if (bare && hint >= 0 && !fits && symbols_.find_object(hint, name)) {
      return check_object(expr.word, hint);
    }
    return check_fluent(expr, *fluent);
  }
  if (const std::optional<Constant> constant = symbols_.constant(expr.word); constant && bare) {
    return add_constant(*constant, expr.span);
  }
  if (bare && !symbols_.types_with(name).empty()) {
    return check_object(expr.word, hint);
  }
  if (name == "KronDelta" || name == "DiracDelta") {
    return check_delta(expr, hint);
  }
  if (name == "Discrete" || name == "UnnormDiscrete") {
    return check_discrete(expr, name == "Discrete" ? ExprKind::Discrete : ExprKind::UnnormDiscrete);
  }
  if (const Builtin* distribution = find_builtin(Notation::Distribution, name)) {
    return check_operation(expr, *distribution);
  }
  unknown_name(expr);
}

ExprId ExpressionChecker::check_fluent(const syntax::Expr& expr, FluentId fluent) {
  const Fluent& declared = model_.fluents[fluent];
  const bool primed = expr.word.text.ends_with('\'');
  if (primed && declared.role != Role::State) {
    diagnostics_.fail(expr.word.span, ticked(declared.name) + " is not a state fluent, so it takes no prime");
  }
  if (declared.role == Role::Observation) {
    diagnostics_.fail(expr.word.span, ticked(declared.name) + " is an observation, which nothing may read");
  }
  symbols_.require_arity(expr.word, declared.parameters.size(), expr.operands.size());
  std::vector<ExprId> arguments(expr.operands.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    arguments[i] = check_operand(expr.operands[i], expr.word, object_type(declared.parameters[i]));
  }
  const ExprId id = add(ExprKind::Fluent, declared.type, expr.span, std::move(arguments));
  model_.expressions[id].fluent = fluent;
  model_.expressions[id].primed = primed;
  return id;
}

ExprId ExpressionChecker::check_object(const syntax::Word& name, TypeId hint) {
  if (hint < 0) {
    const std::vector<TypeId> types = symbols_.types_with(name.text);
    if (types.empty()) {
      std::vector<std::string_view> names;
      for (const ObjectType& type : model_.types) {
        names.insert(names.end(), type.objects.begin(), type.objects.end());
      }
      diagnostics_.fail(name.span,
                        "no type has the value " + ticked(name.text) + did_you_mean(name.text, names));
    }
    if (types.size() > 1) {
      diagnostics_.fail(name.span, ticked(name.text) + " could be of type " +
                                       ticked(model_.types[types[0]].name) + " or " +
                                       ticked(model_.types[types[1]].name));
    }
    hint = types[0];
  }
  const double index = symbols_.object(hint, name);
  return add_constant({.type = object_type(hint), .value = index}, name.span);
}

ExprId ExpressionChecker::check_default(const syntax::Expr& expr) {
  const Fluent& fluent = model_.fluents[symbols_.fluent(expr.word)];
  return add_constant({.type = fluent.type, .value = fluent.default_value}, expr.span);
}

ExprId ExpressionChecker::check_aggregation(const syntax::Expr& expr) {
  const Builtin& aggregation = builtin(Notation::Aggregation, expr.word);
  const bool picks = aggregation.yields == Yields::Object;
  const bool determinant = aggregation.kind == ExprKind::Determinant;
  if (expr.binders.size() > limits::arity) {
    diagnostics_.exceed(expr.word.span, "this aggregation has too many variables", limits::arity);
  }
  if ((picks && expr.binders.size() != 1) || (determinant && expr.binders.size() != 2)) {
    diagnostics_.fail(expr.word.span,
                      ticked(expr.word.text) + " takes exactly " + counted(picks ? 1 : 2, "variable"));
  }
  const bool has_identity = aggregation.kind == ExprKind::Sum || aggregation.kind == ExprKind::Product ||
                            aggregation.yields == Yields::Bool;
  std::vector<VariableId> variables;
  for (const syntax::Binder& binder : expr.binders) {
    const TypeId type = symbols_.type(binder.type);
    if (!has_identity) {
      require_objects(type, expr.word);
    }
    variables.push_back(bind(binder.variable, type, &expr));
  }
  if (determinant) {
    require_matrix(expr.word, variables, true);
  }
  std::vector<ExprId> body = {check_operand(expr.operands[0], expr.word, {.kind = aggregation.takes})};
  for (const syntax::Binder& binder : expr.binders) {
    scope_[binder.variable.text].pop_back();
  }
  const ValueType type =
      picks ? object_type(model_.variable_types[variables[0]]) : result_type(aggregation, body);
  return add(aggregation.kind, type, expr.span, std::move(body), std::move(variables));
}

ExprId ExpressionChecker::add_variable(VariableId variable, const Span& span) {
  return add(ExprKind::Variable, object_type(model_.variable_types[variable]), span, {}, {variable});
}

bool ExpressionChecker::needs_hint(const syntax::Expr& expr) const {
  if (expr.form == Form::Name && expr.operands.empty()) {
    return !symbols_.types_with(expr.word.text).empty();
  }
  return expr.form == Form::Object;
}

VariableId ExpressionChecker::variable(const syntax::Word& name) const {
  if (const auto found = scope_.find(name.text); found != scope_.end() && !found->second.empty()) {
    return found->second.back().variable;
  }
  std::vector<std::string_view> names;
  for (const auto& [bound, bindings] : scope_) {
    if (!bindings.empty()) {
      names.push_back(bound);
    }
  }
  std::ranges::sort(names);
  diagnostics_.fail(name.span, "the variable " + ticked(name.text) + " is not bound here" +
                                   did_you_mean(name.text, names));
}

VariableId ExpressionChecker::new_variable(TypeId type) {
  model_.variable_types.push_back(type);
  return static_cast<VariableId>(model_.variable_types.size()) - 1;
}

VariableId ExpressionChecker::bind(const syntax::Word& name, TypeId type, const syntax::Expr* aggregation) {
  std::vector<Binding>& bindings = scope_[name.text];
  if (!bindings.empty()) {
    if (bindings.back().aggregation == aggregation) {
      diagnostics_.fail(name.span, ticked(name.text) + " is listed twice");
    }
    diagnostics_.warn(name.span, rebinding_message(name, bindings.back().aggregation));
  }
  bindings.push_back({.variable = new_variable(type), .aggregation = aggregation});
  return bindings.back().variable;
}

void ExpressionChecker::require_objects(TypeId type, const syntax::Word& user) const {
  if (model_.type_size(type) == 0) {
    diagnostics_.fail(user.span, ticked(user.text) + " has no value here: the type " +
                                     ticked(model_.types[type].name) + " has no objects");
  }
}

void ExpressionChecker::unknown_name(const syntax::Expr& expr) const {
  const syntax::Word& word = expr.word;
  const std::string_view name = unprimed(word.text);
  if (find_builtin(Notation::Function, name) != nullptr && !expr.operands.empty()) {
    diagnostics_.fail(word.span, ticked(name) + " takes its arguments in [ ], not ( )");
  }
  if (name == "Dirichlet" || name == "Multinomial") {
    diagnostics_.fail(word.span, "rddlsim's vector types are not supported; write " + std::string(name) +
                                     "[?i](..) as the CPF of a fluent over ?i");
  }
  std::vector<std::string_view> names = symbols_.fluent_names();
  std::ranges::copy(builtin_names(Notation::Distribution), std::back_inserter(names));
  names.insert(names.end(), {"KronDelta", "DiracDelta", "Discrete", "UnnormDiscrete", "true", "false"});
  std::string hint = did_you_mean(name, names);
  const std::size_t hyphen = name.rfind('-');
  if (hyphen != std::string_view::npos && symbols_.find_fluent(name.substr(0, hyphen))) {
    hint = "; a hyphen is part of a name, so put spaces around a minus";
  }
  diagnostics_.fail(word.span, ticked(name) + " is not declared in pvariables" + hint);
}

} // namespace gradplan
