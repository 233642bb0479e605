#pragma once

#include "compiler/ir/index_map.hpp"
#include "compiler/model/checked_model.hpp"

#include <vector>

namespace gradplan {

struct Binding {
  VariableId variable = -1;
  int extent = 0;
  /// The variable's value in each row of a listed scope.
  std::vector<int> column;
};

/// An index set: the combinations of variables' values that an expression is computed for. It is
/// either all of them, row-major, or a list.
class Scope {
public:
  /// One row, no variables.
  Scope() = default;
  static Scope dense(const CheckedModel& model, const std::vector<VariableId>& variables);
  static Scope listed(int size, std::vector<Binding> bindings);

  /// Each row once for every value of one more variable.
  [[nodiscard]] Scope extended(VariableId variable, int extent) const;

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool is_listed() const { return listed_; }
  [[nodiscard]] const std::vector<Binding>& bindings() const { return bindings_; }
  [[nodiscard]] std::vector<VariableId> variables() const;

  /// From each row to a variable's value.
  [[nodiscard]] MapPtr index(VariableId variable) const;
  [[nodiscard]] MapPtr constant_index(int value, int extent) const;
  /// From each row to the row of a dense scope over some of the variables.
  [[nodiscard]] MapPtr onto(const Scope& dense) const;
  /// From each row to the row of the scope that this one was extended from.
  [[nodiscard]] MapPtr onto_parent(const Scope& parent) const;

private:
  [[nodiscard]] MapPtr strides(VariableId variable, int offset, int to) const;

  int size_ = 1;
  bool listed_ = false;
  std::vector<Binding> bindings_;
};

/// An aggregation's terms, and the row that each belongs to.
struct Terms {
  Scope scope;
  MapPtr to_row;
};

/// A count of rows. Throws if it is past the limit.
int checked_rows(double count);

} // namespace gradplan
