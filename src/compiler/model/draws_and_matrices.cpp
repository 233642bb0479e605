// The part of ExpressionChecker for draws and matrix operations that have a syntax of their own.
#include "compiler/model/expression_checker.hpp"

#include "compiler/model/dependencies.hpp"
#include "parser/limits.hpp"

#include <algorithm>
#include <array>

namespace gradplan {
namespace {

using syntax::Form;

/// How many indices each parameter of a vector draw has.
std::array<int, 3> parameter_ranks(ExprKind kind) {
  return kind == ExprKind::Multinomial ? std::array{0, 1, 0} : std::array{1, 2, 0};
}

/// The variable of `label = ?v`, or null.
const syntax::Expr* labelled_variable(std::span<const syntax::Expr> indices, std::string_view label) {
  for (const syntax::Expr& index : indices) {
    if (index.form == Form::Labelled && index.word.text == label &&
        index.operands[1].form == Form::Variable) {
      return &index.operands[1];
    }
  }
  return nullptr;
}

} // namespace

ExprId ExpressionChecker::check_delta(const syntax::Expr& expr, TypeId hint) {
  symbols_.require_arity(expr.word, 1, expr.operands.size());
  return check(expr.operands[0], hint);
}

ExprId ExpressionChecker::check_discrete(const syntax::Expr& expr, ExprKind kind) {
  const std::span<const syntax::Expr> written = expr.operands;
  if (written.size() < 2 || written[0].form != Form::Name ||
      !std::ranges::all_of(written.subspan(1),
                           [](const syntax::Expr& item) { return item.form == Form::Labelled; })) {
    diagnostics_.fail(expr.span,
                      "expected " + std::string(expr.word.text) + "(type, @value : probability, ...)");
  }
  const TypeId type = symbols_.type(written[0].word);
  std::vector<ExprId> cases = make_cases(type, expr.span);
  std::vector<ExprId> given;
  for (const syntax::Expr& item : written.subspan(1)) {
    const syntax::Expr& weight = item.operands[1];
    const bool rest = weight.word.text == "otherwise" && !symbols_.find_fluent("otherwise");
    if (rest && (&item != &written.back() || kind != ExprKind::Discrete)) {
      diagnostics_.fail(weight.span, "'otherwise' can only be the last probability of a Discrete");
    }
    given.push_back(rest ? remaining_probability(given, weight.span)
                         : check_operand(weight, expr.word, real_type));
    set_case(cases, type, item.operands[0], given.back());
  }
  if (given.size() < cases.size()) {
    std::ranges::replace(cases, -1, add_constant({.type = real_type, .value = 0}, expr.span));
  }
  return add(kind, object_type(type), expr.span, std::move(cases));
}

ExprId ExpressionChecker::remaining_probability(std::span<const ExprId> others, const Span& span) {
  if (others.empty()) {
    return add_constant({.type = real_type, .value = 1}, span);
  }
  std::vector<ExprId> sums(others.begin(), others.end());
  for (std::size_t i = 0; i + 1 < sums.size(); i += 2) {
    sums.push_back(add(ExprKind::Add, real_type, span, {sums[i], sums[i + 1]}));
  }
  // The others are evaluated a second time, and must then give the same values.
  if (std::ranges::any_of(nodes_of(model_, sums.back()),
                          [&](ExprId id) { return is_draw(model_[id].kind); })) {
    diagnostics_.fail(span, "'otherwise' cannot follow a probability that is itself drawn; "
                            "move that draw to an interm-fluent");
  }
  // Rounding can take the others just past 1.
  const ExprId one = add_constant({.type = real_type, .value = 1}, span);
  const ExprId rest = add(ExprKind::Subtract, real_type, span, {one, sums.back()});
  return add(ExprKind::Max, real_type, span, {rest, add_constant({.type = real_type, .value = 0}, span)});
}

ExprId ExpressionChecker::check_indexed(const syntax::Expr& expr) {
  const Builtin& operation = builtin(Notation::Indexed, expr.word);
  symbols_.require_arity(expr.word, operation.arity, expr.operands.size());
  return is_draw(operation.kind) ? check_vector_draw(expr, operation) : check_matrix(expr, operation);
}

ExprId ExpressionChecker::check_vector_draw(const syntax::Expr& expr, const Builtin& builtin) {
  if (expr.indices.size() != 1 || expr.indices[0].form != Form::Variable) {
    diagnostics_.fail(expr.word.span,
                      "expected one variable in [ ], as in " + std::string(builtin.name) + "[?i](..)");
  }
  const VariableId index = variable(expr.indices[0].word);
  const TypeId type = model_.variable_types[index];
  std::vector<VariableId> variables = {index, new_variable(type), new_variable(type)};
  if (builtin.kind == ExprKind::MultivariateNormal || builtin.kind == ExprKind::MultivariateStudent) {
    require_matrix(expr.word, variables, false);
  }
  // One draw serves every value of the index, so the parameters cannot depend on it.
  std::vector<Binding> hidden = std::exchange(scope_[expr.indices[0].word.text], {});
  std::vector<VariableId> outer = std::exchange(placeholders_, {});
  std::vector<ExprId> parameters;
  for (const syntax::Expr& operand : expr.operands) {
    const int rank = parameter_ranks(builtin.kind)[parameters.size()];
    placeholders_.assign(variables.begin() + 1, variables.begin() + 1 + rank);
    parameters.push_back(check_operand(operand, expr.word, real_type));
    if (!placeholders_.empty()) {
      diagnostics_.fail(operand.span, rank == 1
                                          ? "expected a vector, with its index written '_', as in f(_)"
                                          : "expected a matrix, with its indices written '_', as in f(_, _)");
    }
  }
  placeholders_ = std::move(outer);
  scope_[expr.indices[0].word.text] = std::move(hidden);
  return add(builtin.kind, result_type(builtin, {}), expr.span, std::move(parameters), std::move(variables));
}

ExprId ExpressionChecker::check_placeholder(const syntax::Expr& expr) {
  if (placeholders_.empty()) {
    misplaced(expr);
  }
  const VariableId next = placeholders_.front();
  placeholders_.erase(placeholders_.begin());
  return add_variable(next, expr.span);
}

ExprId ExpressionChecker::check_matrix(const syntax::Expr& expr, const Builtin& builtin) {
  const syntax::Expr* row = labelled_variable(expr.indices, "row");
  const syntax::Expr* column = labelled_variable(expr.indices, "col");
  if (expr.indices.size() != 2 || row == nullptr || column == nullptr ||
      row->word.text == column->word.text) {
    diagnostics_.fail(expr.word.span, "expected " + std::string(builtin.name) +
                                          "[row=?r, col=?c][..], with two different variables");
  }
  std::vector<VariableId> indices = {variable(row->word), variable(column->word)};
  require_matrix(expr.word, indices, builtin.kind != ExprKind::PseudoInverse);
  const ExprId matrix = check_operand(expr.operands[0], expr.word, real_type);
  return add(builtin.kind, real_type, expr.span, {matrix}, std::move(indices));
}

void ExpressionChecker::require_matrix(const syntax::Word& user, std::span<const VariableId> indices,
                                       bool square) const {
  const int rows = model_.variable_size(indices[0]);
  const int columns = model_.variable_size(indices[1]);
  if (square && rows != columns) {
    diagnostics_.fail(user.span, ticked(user.text) + " needs a square matrix, found " + std::to_string(rows) +
                                     " by " + std::to_string(columns));
  }
  if (std::max(rows, columns) > limits::matrix_side) {
    diagnostics_.exceed(user.span, "this matrix has too many rows or columns", limits::matrix_side);
  }
}

} // namespace gradplan
