#pragma once

#include "compiler/model/checked_model.hpp"

#include <span>
#include <vector>

namespace gradplan {

/// Where one fluent lies in an encoded vector.
struct Field {
  FluentId fluent = -1;
  int offset = 0;
  /// Ground fluents, and slots for each.
  int count = 0;
  int width = 1;
  int flat_offset = 0;
  ValueKind kind = ValueKind::Real;

  [[nodiscard]] int size() const { return count * width; }
  [[nodiscard]] ValueKind slot_kind() const { return kind == ValueKind::Object ? ValueKind::Bool : kind; }
  /// Whether it takes values between whole numbers, and so has a gradient.
  [[nodiscard]] bool is_continuous(bool relaxed) const {
    return kind == ValueKind::Real || (relaxed && kind != ValueKind::Object);
  }
};

/// How step programs hold the state, the action or the observation: like the flat vector, but with an
/// enum or object value as a one-hot row. In a model with series, the state ends in their clock.
class Encoding {
public:
  Encoding(const CheckedModel& model, Role role);

  [[nodiscard]] const std::vector<Field>& fields() const { return fields_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int flat_size() const { return flat_size_; }

  /// The clock's slot, which belongs to no field, or -1.
  [[nodiscard]] int clock() const { return clock_; }
  /// The field that a slot belongs to.
  [[nodiscard]] const Field& field_at(int slot) const;

  void encode(std::span<const double> flat, std::span<double> encoded) const;
  [[nodiscard]] std::vector<double> encoded(std::span<const double> flat) const;
  /// Takes the highest slot of each row.
  void decode(std::span<const double> encoded, std::span<double> flat) const;

private:
  std::vector<Field> fields_;
  int size_ = 0;
  int flat_size_ = 0;
  int clock_ = -1;
};

} // namespace gradplan
