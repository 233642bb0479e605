#include "compiler/lower/scope.hpp"

#include "core/map_to_vector.hpp"

#include <gradplan/error.hpp>

#include <algorithm>

namespace gradplan {

int checked_rows(double count) {
  constexpr int kMostRows = 1 << 27;
  if (count > kMostRows) {
    throw Error(Error::Kind::Resource, "this expression has more than " + std::to_string(kMostRows) +
                                           " terms a step after non-fluents are folded, which is the limit");
  }
  return static_cast<int>(count);
}

Scope Scope::dense(const CheckedModel& model, const std::vector<VariableId>& variables) {
  Scope scope;
  for (const VariableId variable : variables) {
    scope = scope.extended(variable, model.variable_size(variable));
  }
  return scope;
}

Scope Scope::listed(int size, std::vector<Binding> bindings) {
  Scope scope;
  scope.size_ = size;
  scope.listed_ = true;
  scope.bindings_ = std::move(bindings);
  return scope;
}

Scope Scope::extended(VariableId variable, int extent) const {
  Scope scope = *this;
  scope.size_ = checked_rows(static_cast<double>(size_) * extent);
  scope.bindings_.push_back({variable, extent, {}});
  for (std::size_t i = 0; listed_ && i <= bindings_.size(); ++i) {
    std::vector<int>& column = scope.bindings_[i].column;
    column.resize(scope.size_);
    for (int row = 0; row < scope.size_; ++row) {
      column[row] = i < bindings_.size() ? bindings_[i].column[row / extent] : row % extent;
    }
  }
  return scope;
}

std::vector<VariableId> Scope::variables() const {
  return map_to_vector(bindings_, &Binding::variable);
}

MapPtr Scope::strides(VariableId variable, int offset, int to) const {
  const auto axes = map_to_vector(bindings_, [&](const Binding& binding) {
    return Axis{binding.extent, binding.variable == variable ? 1 : 0};
  });
  return strided_map(axes, offset, to);
}

MapPtr Scope::index(VariableId variable) const {
  const auto binding = std::ranges::find(bindings_, variable, &Binding::variable);
  if (binding == bindings_.end()) {
    throw Error(Error::Kind::Internal, "a variable is not in scope");
  }
  return listed_ ? listed_map(binding->column, binding->extent) : strides(variable, 0, binding->extent);
}

MapPtr Scope::constant_index(int value, int extent) const {
  return listed_ ? strided_map({{size_, 0}}, value, extent) : strides(-1, value, extent);
}

MapPtr Scope::onto(const Scope& dense) const {
  MapPtr map = constant_index(0, 1);
  for (const Binding& binding : dense.bindings_) {
    map = pair_map(map, index(binding.variable));
  }
  return map;
}

MapPtr Scope::onto_parent(const Scope& parent) const {
  return listed_ ? row_map(parent.size_, size_ / std::max(parent.size_, 1)) : onto(parent);
}

} // namespace gradplan
