#pragma once

#include "compiler/model/checked_model.hpp"
#include "runtime/reference/matrices.hpp"
#include "runtime/reference/random.hpp"

#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

namespace gradplan::reference {

/// The flat vectors that expressions read. They keep their size, and so their place in memory.
struct Values {
  std::vector<double> state;
  std::vector<double> action;
  std::vector<double> intermediate;
  std::vector<double> next;
  std::vector<double> observation;
  /// What series are read at.
  int step = 0;
};

/// Evaluates the expressions of a model, one binding of their variables at a time. Evaluation short-circuits:
/// on the taken branch, a false in `^`, a true in `|` and a zero in `*`.
class Evaluator {
public:
  Evaluator(const CheckedModel& model, const Values& values);

  /// Throws a `Fault`, which `fault_site` places.
  double evaluate(ExprId id);

  /// Calls `visit` for each binding of `variables` in row-major order, until it returns false.
  template <class Visit> void for_each_binding(std::span<const VariableId> variables, const Visit& visit) {
    if (!first_binding(variables)) {
      return;
    }
    while (visit() && next_binding(variables)) {
    }
  }

  /// Call before a CPF or a condition: matrices and vector draws are shared only within one.
  void forget_tensors() { tensors_.clear(); }
  void reseed(std::uint64_t noise);
  /// Whether any draw ran since `reseed`.
  [[nodiscard]] bool drew() const { return drew_; }
  [[nodiscard]] const Span& fault_site() const { return model_[fault_site_].span; }

private:
  /// What an `Expr` needs at every visit, packed so that a step stays in the processor's cache.
  struct Node {
    ExprKind kind = ExprKind::Constant;
    /// Whether `find_tensor_scopes` has been here: a `default` case has many users.
    bool scoped = false;
    ExprId first = -1;
    ExprId second = -1;
    double constant = 0;
    /// A fluent's values; null for a non-fluent too large to hold densely, or with a series.
    const double* values = nullptr;
    /// A fluent's arguments, in `indices_`.
    int indices_begin = 0;
    int indices_end = 0;
  };

  struct Index {
    /// -1 where the argument is no plain variable and has to be evaluated.
    VariableId variable = -1;
    ExprId argument = -1;
    int size = 0;
  };

  // evaluator.cpp
  void spread_non_fluents();
  Node pack(const Expr& expr, const Values& values);
  [[nodiscard]] const double* locate(const Expr& read, const Values& values) const;
  bool first_binding(std::span<const VariableId> variables);
  bool next_binding(std::span<const VariableId> variables);
  double read(const Node& node, ExprId id);
  double multiply(const Node& node);
  double evaluate_operands(const Node& node);
  double evaluate_rest(ExprId id);
  double aggregate(const Expr& expr);
  double pick_best(const Expr& expr);
  Random& noise_for(ExprId id);

  // tensors.cpp: operations that need a whole vector or matrix at once.
  void find_tensor_scopes(ExprId id, std::vector<VariableId>& scope);
  Matrix gather(ExprId argument, std::span<const VariableId> variables);
  double pick_discrete(ExprId id);
  double tensor_entry(ExprId id);
  Matrix compute_matrix(ExprId id);
  std::vector<double> draw_vector(ExprId id);

  const CheckedModel& model_;
  const int& step_;
  std::vector<Node> nodes_;
  std::vector<Index> indices_;
  std::vector<std::vector<double>> non_fluents_;
  std::vector<int> bindings_;
  std::vector<int> variable_sizes_;
  /// Per matrix operation and vector draw, the variables whose every binding has its own result.
  std::map<ExprId, std::vector<VariableId>> tensor_scopes_;
  std::map<std::pair<ExprId, std::vector<int>>, Matrix> tensors_;
  Random random_;
  bool drew_ = false;
  ExprId fault_site_ = -1;
};

} // namespace gradplan::reference
