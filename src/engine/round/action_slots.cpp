#include "engine/round/action_slots.hpp"

#include "core/map_to_vector.hpp"

namespace gradplan {
namespace {

kernel::ActionSlot::Kind slot_kind(ValueKind kind) {
  using enum kernel::ActionSlot::Kind;
  switch (kind) {
  case ValueKind::Bool: return Bool;
  case ValueKind::Int: return Int;
  case ValueKind::Real: return Real;
  default: return Object;
  }
}

} // namespace

std::vector<bool> unbounded_fluents(const Task& task) {
  std::vector<bool> unbounded(task.dynamics().actions.size());
  for (const PlanSlot& slot : task.slots()) {
    unbounded[slot.field] = unbounded[slot.field] || slot.range() < slot.upper - slot.lower;
  }
  return unbounded;
}

std::vector<kernel::ActionSlot> action_slots(const Task& task) {
  const std::vector<bool> unbounded = unbounded_fluents(task);
  return map_to_vector(task.slots(), [&](const PlanSlot& slot) {
    const Field& field = task.dynamics().action_encoding.fields()[slot.field];
    const auto [start_lower, start_upper] = slot.start_range();
    return kernel::ActionSlot{slot.lower,
                              slot.upper,
                              start_lower,
                              start_upper,
                              slot.default_value,
                              slot.range(),
                              slot_kind(slot.kind),
                              slot.field,
                              (slot.slot - field.offset) / field.width,
                              field.count,
                              unbounded[slot.field] ? 1 : 0};
  });
}

} // namespace gradplan
