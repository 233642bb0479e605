#pragma once

#include "compiler/lower/encoding.hpp"
#include "planner/policy/document.hpp"

#include <unordered_map>

namespace gradplan::saved {

/// One of a model's vectors as a file refers to it: by ground names and the names of values, since the
/// numbers of slots change with the order of declarations.
class FluentRecord {
public:
  FluentRecord(const Model& model, Vector vector);

  /// The ground fluents, with their kinds and values.
  [[nodiscard]] Json list() const;
  /// How a file's list differs from the model's, other than in order; empty if it does not.
  [[nodiscard]] std::string difference(const Part& list) const;

  /// The size of the encoded vector, and as `Encoding::clock`.
  [[nodiscard]] int slots() const { return slots_; }
  [[nodiscard]] int clock() const { return clock_; }
  /// A flat vector as an object of names, and back.
  [[nodiscard]] Json values_json(std::span<const double> flat) const;
  [[nodiscard]] std::vector<double> read_values(const Part& values) const;
  /// `{"fluent": ..., "value": ...}` for a slot of the encoded vector, and back.
  [[nodiscard]] Json name_of(int slot) const;
  [[nodiscard]] int slot_of(const Part& name) const;
  /// The same for lists, in which no name may repeat.
  [[nodiscard]] Json names_of(const std::vector<int>& slots) const;
  [[nodiscard]] std::vector<int> slots_of(const Part& names) const;

private:
  [[nodiscard]] std::string type_difference(const Part& entry, std::size_t index) const;

  const Model& model_;
  Vector vector_;
  std::unordered_map<std::string, std::size_t> indices_;
  /// For each ground fluent.
  std::vector<int> first_slots_;
  int slots_ = 0;
  int clock_ = -1;
};

} // namespace gradplan::saved
