#pragma once

#include "compiler/ir/graph.hpp"
#include "compiler/lower/guards.hpp"
#include "compiler/lower/samplers.hpp"
#include "compiler/lower/scope.hpp"

#include <map>

namespace gradplan {

/// Turns checked expressions into nodes, one row for each row of a scope. Its parts are in
/// expressions.cpp, aggregations.cpp, objects.cpp and draws.cpp.
class Lowering {
public:
  Lowering(const CheckedModel& model, Graph& graph);

  /// For an enum or object expression, a one-hot row of bools for each row of the scope.
  Value lower(ExprId id, const Scope& scope);

  /// What fluents read as, unprimed and primed.
  std::vector<Value> current;
  std::vector<Value> primed;
  /// What series are read at.
  Value clock;
  /// For each draw lowered so far, whether a parameter is out of range where the draw is reached.
  std::vector<Value> faults;
  /// Aggregation terms that are left to compute.
  std::int64_t terms = 0;

private:
  struct Factor;

  // expressions.cpp
  /// The smaller dense scope that the expression's value depends on, if there is one.
  [[nodiscard]] std::optional<Scope> narrower(ExprId id, const Scope& scope) const;
  Value lower_number(ExprId id, const Scope& scope);
  Value lower_rowwise(const Expr& expr, const Scope& scope);
  Value lower_where(Value reached, ExprId id, const Scope& scope);
  /// Lowers an expression that is only reached where `condition` holds.
  Value lower_if(Value condition, ExprId id, const Scope& scope);
  Value lower_branches(const Expr& expr, const Scope& scope);
  Value lower_switch(const Expr& expr, const Scope& scope);
  Value lower_matrix(ExprId id, const Scope& scope);
  /// Lowers in a scope whose rows are not tied to those of the enclosing one.
  Value lower_apart(ExprId id, const Scope& scope);

  // aggregations.cpp
  Value lower_aggregation(const Expr& expr, const Scope& scope);
  [[nodiscard]] Terms all_terms(const Scope& scope, const std::vector<VariableId>& variables) const;
  Value lower_terms(ExprId body, const Terms& over);
  Value factored_sum(const Expr& expr, const Scope& scope);
  void collect_factors(ExprId id, std::vector<ExprId>& factors) const;

  // objects.cpp
  [[nodiscard]] int width(const Expr& expr) const;
  /// From each row to the expression's object, if structure decides it.
  [[nodiscard]] MapPtr known_object(ExprId id, const Scope& scope) const;
  [[nodiscard]] std::int64_t ground_at(const Fluent& fluent, const std::vector<MapPtr>& indices,
                                       int row) const;
  Value read_series(const Fluent& fluent, const std::vector<MapPtr>& indices, int rows);
  [[nodiscard]] std::vector<double> sample(const Fluent& fluent, const std::vector<MapPtr>& indices,
                                           int rows) const;
  Value lower_object(ExprId id, const Scope& scope);
  /// Whether the expression at row `rows(i)` of the scope is the object `objects(i)`.
  Value is_object(ExprId id, const Scope& scope, const MapPtr& rows, const MapPtr& objects);
  Value same_object(ExprId a, ExprId b, const Scope& scope);
  Value lower_read(const Expr& read, const Scope& scope);
  Value read_at(const Expr& read, const Scope& scope, std::vector<MapPtr> indices);
  VariableId fresh_variable() { return next_variable_++; }

  // draws.cpp
  Value lower_draw(const Expr& expr, const Scope& scope);
  Value lower_discrete(const Expr& expr, const Scope& scope);
  Value lower_vector_draw(const Expr& expr, const Scope& scope);
  Value checked(const Draw& draw);

  const CheckedModel& model_;
  Graph& graph_;
  Guards guards_;
  Samplers samplers_;
  std::vector<std::vector<VariableId>> free_variables_;
  std::vector<bool> draws_;
  std::map<FluentId, Value> non_fluents_;
  VariableId next_variable_;
  /// Where the expression being lowered is reached: one row, or one for each row of its scope.
  Value reached_;
};

} // namespace gradplan
