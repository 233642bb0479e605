#pragma once

#include "compiler/model/series_table.hpp"
#include "parser/span.hpp"

#include <gradplan/model.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace gradplan {

using ExprId = int;
using FluentId = int;
using TypeId = int;
/// Every binder makes new variables, so an id has one type and one place of binding.
using VariableId = int;

/// An object type or an enum. Enum values keep their `@`.
struct ObjectType {
  std::string name;
  std::vector<std::string> objects;
};

struct ValueType {
  ValueKind kind = ValueKind::Real;
  TypeId object_type = -1;

  bool operator==(const ValueType&) const = default;
};

enum class ExprKind : std::uint8_t {
  Constant, ///< `value`; an object's index if the type is an object type.
  Variable, ///< `variables[0]`
  Fluent,   ///< `fluent` and `primed`; each argument is any expression of an object type.
  // clang-format off
  Negate, Add, Subtract, Multiply, Divide,
  Not, And, Or, Implies, Equivalent,
  Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual,
  If,     ///< condition, then, else
  Switch, ///< The subject, then one case per value in declaration order; `default` is shared.
  Abs, Sign, Floor, Ceil, Round, Min, Max, Div, Mod, Fmod, Pow, Sqrt, Exp, Ln, Log, Hypot,
  Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, GammaFunction, LnGamma,
  // Aggregations bind `variables` in their one argument.
  Sum, Product, Average, Minimum, Maximum, Forall, Exists, Argmax, Argmin,
  // Draws take their parameters in RDDL's order. KronDelta and DiracDelta leave no node.
  Bernoulli, Poisson, Uniform, Normal, Gamma, Weibull, Exponential, Binomial, NegativeBinomial,
  Geometric, Beta, Student, ChiSquare, Gumbel, Laplace, Cauchy, Pareto, Gompertz, Kumaraswamy,
  // Either one argument per value in declaration order, or one under the bound `variables[0]`.
  Discrete, UnnormDiscrete,
  // `variables` = {the free index of the result, i, j}. A vector argument is over the bound i, a
  // matrix over the bound i and j. One draw serves all values of the free index.
  MultivariateNormal, MultivariateStudent, Dirichlet, Multinomial,
  // `variables` = {r, c}, both in scope. The argument is the matrix M[r][c]; the value is f(M)[r][c],
  // and for the pseudo-inverse f(M)[c][r] when r and c differ in type.
  Cholesky, Inverse, PseudoInverse,
  Determinant, ///< Binds `variables` = {r, c}.
  // clang-format on
};

/// Whether the kind draws noise itself.
constexpr bool is_draw(ExprKind kind) {
  return kind >= ExprKind::Bernoulli && kind <= ExprKind::Multinomial;
}

/// Arguments precede their user in `CheckedModel::expressions`. Bool widens to int and int to real
/// with no node. Trees are shallow enough to recurse over.
struct Expr {
  ExprKind kind = ExprKind::Constant;
  ValueType type;
  Span span;
  std::vector<ExprId> arguments;
  std::vector<VariableId> variables;
  double value = 0;
  FluentId fluent = -1;
  bool primed = false;
};

/// Derived fluents count as intermediate.
enum class Role : std::uint8_t { NonFluent, State, Action, Intermediate, Observation };

/// Ground fluents are numbered row-major over the parameters.
struct Fluent {
  std::string name;
  Role role = Role::State;
  ValueType type;
  std::vector<TypeId> parameters;
  Span span;
  std::int64_t size = 1;
  /// Where it starts in the flat vector of its role. That of the non-fluents is never stored.
  std::int64_t offset = 0;
  double default_value = 0;
  /// A non-fluent's values other than the default, sorted by ground number. Kept sparse so that a
  /// network costs its edges, not its pairs.
  std::vector<std::pair<std::int64_t, double>> assigned;

  /// Whether some of a non-fluent's groundings are series, whose values replace those above.
  bool varies = false;

  /// A non-fluent's value.
  [[nodiscard]] double value_at(std::int64_t ground) const;
};

struct Cpf {
  FluentId fluent = -1;
  std::vector<VariableId> parameters;
  ExprId body = -1;
  Span span;
};

/// A problem with names resolved, types checked and the instance's objects filled in.
struct CheckedModel {
  std::string domain_name;
  std::string instance_name;
  /// The decoded texts that spans point into.
  std::vector<Source> sources;
  std::vector<std::string> warnings;

  std::vector<ObjectType> types;
  std::vector<Fluent> fluents;
  std::vector<TypeId> variable_types;
  std::vector<Expr> expressions;

  /// In dependency order: each reads only earlier ones, the state and the action.
  std::vector<Cpf> cpfs;
  ExprId reward = -1;
  /// With the state-action-constraints that can see an action. They read the state, the action, and
  /// intermediate fluents with no draw behind them.
  std::vector<ExprId> preconditions;
  /// With the other state-action-constraints. Like `terminations`, they read unprimed state fluents
  /// and intermediate fluents that depend on the state alone, and are applied to the new state.
  std::vector<ExprId> invariants;
  std::vector<ExprId> terminations;

  std::vector<double> initial_state;
  std::vector<double> default_action;
  std::int64_t observation_size = 0;
  std::int64_t intermediate_size = 0;
  std::optional<std::int64_t> max_nondef_actions;
  Span max_nondef_span;
  std::optional<int> horizon;
  double discount = 1;
  /// Null if there are none. That of a user's `Model` never changes; see `with_own_series`.
  std::shared_ptr<SeriesTable> series;

  [[nodiscard]] const Expr& operator[](ExprId id) const { return expressions[id]; }
  [[nodiscard]] int type_size(TypeId type) const { return static_cast<int>(types[type].objects.size()); }
  [[nodiscard]] int variable_size(VariableId id) const { return type_size(variable_types[id]); }

  /// How many combinations of values these variables have.
  [[nodiscard]] double binding_count(std::span<const VariableId> variables) const;

  /// Whether a fluent of this type can hold `value`.
  [[nodiscard]] bool is_of_type(ValueType type, double value) const;

  /// A ground non-fluent's column of the series, or -1.
  [[nodiscard]] int series_column(const Fluent& fluent, std::int64_t ground) const {
    return fluent.varies ? series->column(fluent.offset + ground) : -1;
  }

  /// `flow(a,@high)`
  [[nodiscard]] std::string ground_name(FluentId fluent, std::int64_t ground) const;
  /// `FILE:LINE:COLUMN`
  [[nodiscard]] std::string place(const Span& span) const;
  /// `FILE:LINE:COLUMN: message`, then the source line with a caret under the span.
  [[nodiscard]] std::string quote(const Span& span, const std::string& message) const;
};

/// What a public `Model` holds. Defined with it, in model.cpp.
const std::shared_ptr<const CheckedModel>& checked_model(const Model& model);
/// The same model with a copy of its series, which the caller may change. Each has room for so many steps.
Model with_own_series(const Model& model, int steps = 0);

} // namespace gradplan
