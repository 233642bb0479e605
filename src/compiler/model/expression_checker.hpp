#pragma once

#include "compiler/model/builtins.hpp"
#include "compiler/model/symbols.hpp"

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace gradplan {

/// Resolves the names in expressions, checks their types, and appends them to the model. Stops at an
/// expression's first error, through `Diagnostics::fail`.
///
/// A `hint` is the object type that the context wants, or -1. It decides which type is meant by a
/// name that several types share.
class ExpressionChecker {
public:
  ExpressionChecker(const Symbols& symbols, CheckedModel& model, Diagnostics& diagnostics)
      : symbols_(symbols), model_(model), diagnostics_(diagnostics) {}

  Cpf check_cpf(const syntax::Cpf& cpf, FluentId fluent);
  /// An expression with no free variable. `what` names it in messages.
  ExprId check_closed(const syntax::Expr& expr, ValueType wanted, const std::string& what);

private:
  struct Binding {
    VariableId variable = -1;
    /// Null for a CPF's parameter.
    const syntax::Expr* aggregation = nullptr;
  };

  // expression_checker.cpp: operators, functions and branches.
  ExprId check(const syntax::Expr& expr, TypeId hint = -1);
  ExprId check_operation(const syntax::Expr& expr, const Builtin& builtin);
  ExprId check_unary(const syntax::Expr& expr);
  ExprId check_equality(const syntax::Expr& expr, ExprKind kind);
  ExprId check_if(const syntax::Expr& expr, TypeId hint);
  ExprId check_switch(const syntax::Expr& expr, TypeId hint);
  /// Checks expressions that must agree in type, and returns that type.
  ValueType check_alike(std::span<const syntax::Expr* const> exprs, TypeId hint,
                        std::vector<ExprId>& results);
  ExprId check_operand(const syntax::Expr& operand, const syntax::Word& user, ValueType wanted);
  [[nodiscard]] ValueType result_type(const Builtin& builtin, std::span<const ExprId> operands) const;
  [[nodiscard]] const Builtin& builtin(Notation notation, const syntax::Word& name) const;
  std::vector<ExprId> make_cases(TypeId type, const Span& span);
  void set_case(std::vector<ExprId>& cases, TypeId type, const syntax::Expr& label, ExprId value) const;
  ExprId add(ExprKind kind, ValueType type, const Span& span, std::vector<ExprId> arguments = {},
             std::vector<VariableId> variables = {});
  ExprId add_constant(Constant constant, const Span& span);
  [[nodiscard]] ValueType type_of(ExprId id) const { return model_[id].type; }
  [[noreturn]] void mismatch(const Span& span, const std::string& what, ValueType wanted,
                             ValueType found) const;
  [[noreturn]] void misplaced(const syntax::Expr& expr) const;

  // references.cpp: names, variables and their scopes.
  ExprId check_name(const syntax::Expr& expr, TypeId hint);
  ExprId check_fluent(const syntax::Expr& expr, FluentId fluent);
  ExprId check_object(const syntax::Word& name, TypeId hint);
  ExprId check_default(const syntax::Expr& expr);
  ExprId check_aggregation(const syntax::Expr& expr);
  ExprId add_variable(VariableId variable, const Span& span);
  [[nodiscard]] bool needs_hint(const syntax::Expr& expr) const;
  [[nodiscard]] VariableId variable(const syntax::Word& name) const;
  VariableId new_variable(TypeId type);
  VariableId bind(const syntax::Word& name, TypeId type, const syntax::Expr* aggregation);
  void require_objects(TypeId type, const syntax::Word& user) const;
  [[noreturn]] void unknown_name(const syntax::Expr& expr) const;

  // draws_and_matrices.cpp: operations over all the values of a type.
  ExprId check_delta(const syntax::Expr& expr, TypeId hint);
  ExprId check_discrete(const syntax::Expr& expr, ExprKind kind);
  ExprId remaining_probability(std::span<const ExprId> others, const Span& span);
  ExprId check_indexed(const syntax::Expr& expr);
  ExprId check_vector_draw(const syntax::Expr& expr, const Builtin& builtin);
  ExprId check_matrix(const syntax::Expr& expr, const Builtin& builtin);
  ExprId check_placeholder(const syntax::Expr& expr);
  void require_matrix(const syntax::Word& user, std::span<const VariableId> indices, bool square) const;

  const Symbols& symbols_;
  CheckedModel& model_;
  Diagnostics& diagnostics_;
  /// Per name, the innermost binding last.
  std::unordered_map<std::string_view, std::vector<Binding>> scope_;
  /// What the next `_`s stand for, inside a vector draw.
  std::vector<VariableId> placeholders_;
  bool in_int_cpf_ = false;
  std::int64_t case_count_ = 0;
};

} // namespace gradplan
