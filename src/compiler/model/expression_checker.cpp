#include "compiler/model/expression_checker.hpp"

#include "core/map_to_vector.hpp"
#include "parser/limits.hpp"

#include <algorithm>
#include <array>

namespace gradplan {

using syntax::Form;

Cpf ExpressionChecker::check_cpf(const syntax::Cpf& cpf, FluentId fluent) {
  const Fluent& declared = model_.fluents[fluent];
  symbols_.require_arity(cpf.name, declared.parameters.size(), cpf.parameters.size());
  scope_ = decltype(scope_)();
  placeholders_.clear();
  in_int_cpf_ = declared.type == int_type;

  Cpf result{.fluent = fluent, .parameters = {}, .body = -1, .span = cpf.name.span};
  for (std::size_t i = 0; i < cpf.parameters.size(); ++i) {
    result.parameters.push_back(bind(cpf.parameters[i], declared.parameters[i], nullptr));
  }
  result.body = check(cpf.body, declared.type.object_type);
  if (!widens(type_of(result.body), declared.type)) {
    mismatch(cpf.body.span, "the value of " + ticked(declared.name), declared.type, type_of(result.body));
  }
  return result;
}

ExprId ExpressionChecker::check_closed(const syntax::Expr& expr, ValueType wanted, const std::string& what) {
  scope_ = decltype(scope_)();
  placeholders_.clear();
  in_int_cpf_ = false;
  const ExprId result = check(expr);
  if (!widens(type_of(result), wanted)) {
    mismatch(expr.span, what, wanted, type_of(result));
  }
  return result;
}

ExprId ExpressionChecker::check(const syntax::Expr& expr, TypeId hint) {
  switch (expr.form) {
  case Form::Number: return add_constant(*symbols_.constant(expr.word), expr.span);
  case Form::Variable: return add_variable(variable(expr.word), expr.span);
  case Form::Object: return check_object(expr.word, hint);
  case Form::Placeholder: return check_placeholder(expr);
  case Form::Name: return check_name(expr, hint);
  case Form::DefaultOf: return check_default(expr);
  case Form::Function: return check_operation(expr, builtin(Notation::Function, expr.word));
  case Form::Indexed: return check_indexed(expr);
  case Form::Unary: return check_unary(expr);
  case Form::Binary: return check_operation(expr, builtin(Notation::Infix, expr.word));
  case Form::If: return check_if(expr, hint);
  case Form::Switch: return check_switch(expr, hint);
  case Form::Aggregation: return check_aggregation(expr);
  case Form::Labelled: break;
  }
  misplaced(expr);
}

ExprId ExpressionChecker::check_operation(const syntax::Expr& expr, const Builtin& builtin) {
  if (builtin.takes == ValueKind::Object) {
    return check_equality(expr, builtin.kind);
  }
  symbols_.require_arity(expr.word, builtin.arity, expr.operands.size());
  std::vector<ExprId> operands = map_to_vector(expr.operands, [&](const syntax::Expr& operand) {
    return check_operand(operand, expr.word, {.kind = builtin.takes});
  });
  const ValueType type = result_type(builtin, operands);
  return add(builtin.kind, type, expr.span, std::move(operands));
}

ExprId ExpressionChecker::check_unary(const syntax::Expr& expr) {
  const syntax::Expr& operand = expr.operands[0];
  if (expr.word.text == "+") {
    return check_operand(operand, expr.word, real_type);
  }
  if (expr.word.text == "-" && operand.form == Form::Number) {
    const Constant number = *symbols_.constant(operand.word);
    return add_constant({.type = number.type, .value = 0 - number.value}, expr.span);
  }
  return check_operation(expr, builtin(Notation::Prefix, expr.word));
}

ExprId ExpressionChecker::check_equality(const syntax::Expr& expr, ExprKind kind) {
  std::vector<ExprId> sides;
  check_alike(std::array{&expr.operands.front(), &expr.operands.back()}, -1, sides);
  return add(kind, bool_type, expr.span, std::move(sides));
}

ExprId ExpressionChecker::check_if(const syntax::Expr& expr, TypeId hint) {
  const ExprId condition = check_operand(expr.operands[0], expr.word, bool_type);
  std::vector<ExprId> branches;
  const ValueType type = check_alike(std::array{&expr.operands[1], &expr.operands[2]}, hint, branches);
  return add(ExprKind::If, type, expr.span, {condition, branches[0], branches[1]});
}

ExprId ExpressionChecker::check_switch(const syntax::Expr& expr, TypeId hint) {
  const ExprId subject = check(expr.operands[0]);
  const TypeId subject_type = type_of(subject).object_type;
  if (subject_type < 0) {
    diagnostics_.fail(expr.operands[0].span,
                      "'switch' needs an enum or object value, found " + symbols_.describe(type_of(subject)));
  }
  const std::span<const syntax::Expr> written = std::span(expr.operands).subspan(1);
  const auto bodies = map_to_vector(written, [](const syntax::Expr& item) { return &item.operands[1]; });
  std::vector<ExprId> values;
  const ValueType type = check_alike(bodies, hint, values);

  std::vector<ExprId> cases = make_cases(subject_type, expr.span);
  ExprId fallback = -1;
  for (std::size_t i = 0; i < written.size(); ++i) {
    if (written[i].word.text != "default") {
      set_case(cases, subject_type, written[i].operands[0], values[i]);
    } else if (std::exchange(fallback, values[i]) >= 0) {
      diagnostics_.fail(written[i].span, "'default' is given twice");
    }
  }
  if (const auto missing = std::ranges::find(cases, -1); missing != cases.end() && fallback < 0) {
    diagnostics_.fail(expr.word.span,
                      "this switch has no default, and no case for " +
                          ticked(model_.types[subject_type].objects[missing - cases.begin()]));
  }
  std::ranges::replace(cases, -1, fallback);
  cases.insert(cases.begin(), subject);
  return add(ExprKind::Switch, type, expr.span, std::move(cases));
}

ValueType ExpressionChecker::check_alike(std::span<const syntax::Expr* const> exprs, TypeId hint,
                                         std::vector<ExprId>& results) {
  results.assign(exprs.size(), -1);
  std::optional<ValueType> common;
  // Bare object names go last, so that the others can tell their type.
  for (const bool late : {false, true}) {
    for (std::size_t i = 0; i < exprs.size(); ++i) {
      if (needs_hint(*exprs[i]) != late) {
        continue;
      }
      results[i] = check(*exprs[i], common ? common->object_type : hint);
      const ValueType type = type_of(results[i]);
      if (!common || widens(*common, type)) {
        common = type;
      } else if (!widens(type, *common)) {
        mismatch(exprs[i]->span, "to match its counterpart, this", *common, type);
      }
    }
  }
  return *common;
}

ExprId ExpressionChecker::check_operand(const syntax::Expr& operand, const syntax::Word& user,
                                        ValueType wanted) {
  const ExprId result = check(operand, wanted.object_type);
  if (!widens(type_of(result), wanted)) {
    const char* const what = user.text == "if" ? "the condition of " : "this argument of ";
    mismatch(operand.span, what + ticked(user.text), wanted, type_of(result));
  }
  return result;
}

ValueType ExpressionChecker::result_type(const Builtin& builtin, std::span<const ExprId> operands) const {
  if (builtin.yields == Yields::Bool) {
    return bool_type;
  }
  if (builtin.yields != Yields::Widest) {
    return builtin.yields == Yields::Int ? int_type : real_type;
  }
  if (builtin.kind == ExprKind::Pow) {
    // A power of ints is a fraction if the exponent is negative. Where that is not known, only the
    // CPF of an int says that a whole number is meant.
    const Expr& exponent = model_[operands[1]];
    if (exponent.kind == ExprKind::Constant ? exponent.value < 0 : !in_int_cpf_) {
      return real_type;
    }
  }
  return std::ranges::any_of(operands, [&](ExprId id) { return type_of(id) == real_type; }) ? real_type
                                                                                            : int_type;
}

const Builtin& ExpressionChecker::builtin(Notation notation, const syntax::Word& name) const {
  if (const Builtin* found = find_builtin(notation, name.text)) {
    return *found;
  }
  const bool aggregation = notation == Notation::Aggregation;
  if (!aggregation &&
      (symbols_.find_fluent(name.text) || find_builtin(Notation::Distribution, name.text) != nullptr)) {
    diagnostics_.fail(name.span, ticked(name.text) + " takes its arguments in ( ), not [ ]");
  }
  if (!aggregation && find_builtin(Notation::Indexed, name.text) != nullptr) {
    diagnostics_.fail(name.span, ticked(name.text) + " needs its indices in [ ], and then its arguments");
  }
  diagnostics_.fail(name.span, (aggregation ? "unknown aggregation " : "unknown function ") +
                                   ticked(name.text) + did_you_mean(name.text, builtin_names(notation)));
}

std::vector<ExprId> ExpressionChecker::make_cases(TypeId type, const Span& span) {
  case_count_ += model_.type_size(type);
  if (case_count_ > limits::cases) {
    diagnostics_.exceed(span, "the model's switches and Discrete draws have too many cases", limits::cases);
  }
  std::vector<ExprId> cases(model_.type_size(type), -1);
  return cases;
}

void ExpressionChecker::set_case(std::vector<ExprId>& cases, TypeId type, const syntax::Expr& label,
                                 ExprId value) const {
  if (std::exchange(cases[symbols_.object(type, label.word)], value) >= 0) {
    diagnostics_.fail(label.span, ticked(label.word.text) + " is given twice");
  }
}

ExprId ExpressionChecker::add(ExprKind kind, ValueType type, const Span& span, std::vector<ExprId> arguments,
                              std::vector<VariableId> variables) {
  model_.expressions.push_back({.kind = kind,
                                .type = type,
                                .span = span,
                                .arguments = std::move(arguments),
                                .variables = std::move(variables)});
  return static_cast<ExprId>(model_.expressions.size()) - 1;
}

ExprId ExpressionChecker::add_constant(Constant constant, const Span& span) {
  const ExprId id = add(ExprKind::Constant, constant.type, span);
  model_.expressions[id].value = constant.value;
  return id;
}

void ExpressionChecker::mismatch(const Span& span, const std::string& what, ValueType wanted,
                                 ValueType found) const {
  std::string message = what + " must be " + (wanted == real_type ? "a number" : symbols_.describe(wanted)) +
                        ", found " + symbols_.describe(found);
  if (wanted == int_type && found == real_type) {
    message += "; round[..] or floor[..] makes an int";
  }
  diagnostics_.fail(span, message);
}

void ExpressionChecker::misplaced(const syntax::Expr& expr) const {
  diagnostics_.fail(expr.span,
                    expr.form == Form::Labelled
                        ? "':' or '=' cannot stand in this argument; equality is written '=='"
                        : "'_' stands only for the index of a vector draw, as in Dirichlet[?i](alpha(_))");
}

} // namespace gradplan
