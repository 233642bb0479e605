#pragma once

#include "compiler/ir/graph.hpp"
#include "compiler/lower/scope.hpp"

#include <optional>

namespace gradplan {

/// Finds the terms of an aggregation that are not neutral given the instance's structure (its discrete
/// non-fluents, and the zeros of its real matrices), so that cost grows with a network's edges and not with
/// its pairs of nodes.
class Guards {
public:
  /// An intermediate fluent whose entry in `tensors` is a constant counts as structure.
  Guards(const CheckedModel& model, const std::vector<Value>& tensors);

  /// The terms of `body` over `variables` that may differ from `neutral`, which is 0 or 1.
  /// Nothing if a list would save little.
  std::optional<Terms> sparse_terms(const Scope& scope, const std::vector<VariableId>& variables, ExprId body,
                                    double neutral);

private:
  using Atoms = std::vector<const Expr*>;
  struct Search;

  [[nodiscard]] bool is_structure(const Expr& read) const;
  [[nodiscard]] bool is_sparse(const Expr& read) const;
  [[nodiscard]] bool can_decide(ExprId id) const;
  /// What structure says under `bound_`; NaN where it does not decide.
  [[nodiscard]] double evaluate(ExprId id) const;
  [[nodiscard]] double evaluate_read(const Expr& read) const;
  [[nodiscard]] double evaluate_absorbing(const Expr& expr) const;
  /// Sparse non-fluents of which one must be set for the expression to differ from `neutral`.
  [[nodiscard]] Atoms cover(ExprId id, double neutral) const;
  void enumerate(Search& search, std::size_t position);
  void enumerate_row(Search& search);

  const CheckedModel& model_;
  const std::vector<Value>& tensors_;
  /// Each variable's value, or -1.
  std::vector<int> bound_;
};

} // namespace gradplan
