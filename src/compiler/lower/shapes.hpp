#pragma once

#include "compiler/model/checked_model.hpp"

#include <vector>

namespace gradplan {

/// What an expression is, apart from the values that a table could hold.
struct Shape {
  /// Two terms of one run have the same number if one expression over a table can stand for both.
  int number = 0;
  /// Its size as a tree.
  double nodes = 1;
  /// Whether it has a draw whose parameters could be out of range.
  bool may_fail = false;
  /// Whether it is a literal zero, or a product with one.
  bool vanishes = false;
};

/// One for each of the model's expressions.
std::vector<Shape> shapes_of(const CheckedModel& model);

/// Whether it is a constant, or a non-fluent at constant arguments.
bool is_table_entry(const CheckedModel& model, const Expr& expr);
double table_entry(const CheckedModel& model, const Expr& expr);

} // namespace gradplan
