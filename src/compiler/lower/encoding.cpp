#include "compiler/lower/encoding.hpp"

#include "compiler/lower/scope.hpp"

#include <algorithm>

namespace gradplan {

Encoding::Encoding(const CheckedModel& model, Role role) {
  for (std::size_t id = 0; id < model.fluents.size(); ++id) {
    const Fluent& fluent = model.fluents[id];
    if (fluent.role != role || fluent.size == 0) {
      continue;
    }
    const int width = fluent.type.kind == ValueKind::Object ? model.type_size(fluent.type.object_type) : 1;
    fields_.push_back({static_cast<FluentId>(id), size_, static_cast<int>(fluent.size), width,
                       static_cast<int>(fluent.offset), fluent.type.kind});
    size_ = checked_rows(size_ + static_cast<double>(fluent.size) * width);
    flat_size_ += static_cast<int>(fluent.size);
  }
  if (role == Role::State && model.series) {
    clock_ = size_++;
  }
}

const Field& Encoding::field_at(int slot) const {
  return *std::ranges::partition_point(
      fields_, [&](const Field& field) { return field.offset + field.size() <= slot; });
}

void Encoding::encode(std::span<const double> flat, std::span<double> encoded) const {
  for (const Field& field : fields_) {
    if (field.kind != ValueKind::Object) {
      std::copy_n(flat.begin() + field.flat_offset, field.count, encoded.begin() + field.offset);
      continue;
    }
    for (int slot = 0; slot < field.size(); ++slot) {
      encoded[field.offset + slot] =
          flat[field.flat_offset + slot / field.width] == slot % field.width ? 1 : 0;
    }
  }
}

std::vector<double> Encoding::encoded(std::span<const double> flat) const {
  std::vector<double> result(size_);
  encode(flat, result);
  return result;
}

void Encoding::decode(std::span<const double> encoded, std::span<double> flat) const {
  for (const Field& field : fields_) {
    for (int ground = 0; ground < field.count; ++ground) {
      const auto row = encoded.subspan(field.offset + ground * field.width, field.width);
      flat[field.flat_offset + ground] =
          field.kind == ValueKind::Object ? static_cast<double>(std::ranges::max_element(row) - row.begin())
                                          : row[0];
    }
  }
}

} // namespace gradplan
