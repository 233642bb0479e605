#include "compiler/constraints/max_nondef.hpp"

#include "compiler/passes/dataflow.hpp"

#include <utility>

namespace gradplan {
namespace {

Value encoded_default(const CheckedModel& model, const Field& field, Graph& graph) {
  std::vector<double> slots(field.size(), model.fluents[field.fluent].default_value);
  for (int slot = 0; field.kind == ValueKind::Object && slot < field.size(); ++slot) {
    slots[slot] = static_cast<double>(slot % field.width == slots[slot]);
  }
  return graph.constant(std::move(slots), field.slot_kind());
}

bool binds(const CheckedModel& model) {
  return model.max_nondef_actions && std::cmp_less(*model.max_nondef_actions, model.default_action.size());
}

/// Which slots of a field count as an action that differs from its default.
Value changed_slots(const CheckedModel& model, const Field& field, Value action) {
  const Value usual = encoded_default(model, field, *action->graph);
  return field.kind == ValueKind::Object ? action & ~usual : ~equal(action, usual);
}

NodeTable<RowMask> seen_rows(const Dynamics& dynamics, const Constraints& constraints,
                             const std::vector<Value>& observed) {
  Program program{dynamics.states,
                  {{Array::Result, 0, dynamics.reward}, {Array::Result, 0, dynamics.terminal}}};
  for (const Check& check : constraints.checks) {
    program.outputs.push_back({Array::Result, 0, check.broken});
  }
  for (const Value observation : observed) {
    program.outputs.push_back({Array::Record, 0, observation});
  }
  return live_rows(drop_unused_states(program));
}

} // namespace

Value within_max_nondef(const CheckedModel& model, const Dynamics& dynamics) {
  Value changed = dynamics.reward->graph->literal(0, 1, ValueKind::Int);
  for (std::size_t i = 0; binds(model) && i < dynamics.actions.size(); ++i) {
    changed = changed + reduce(Op::Sum, changed_slots(model, dynamics.action_encoding.fields()[i],
                                                      dynamics.actions[i]));
  }
  return less_equal(changed, static_cast<double>(model.max_nondef_actions.value_or(0)));
}

bool add_max_nondef(const CheckedModel& model, const Dynamics& dynamics, bool skip_idle,
                    Constraints& constraints, const std::vector<Value>& observed) {
  if (!binds(model)) {
    return false;
  }
  Graph& graph = *dynamics.reward->graph;
  NodeTable<RowMask> seen = skip_idle ? seen_rows(dynamics, constraints, observed) : NodeTable<RowMask>();
  Value spare = graph.literal(static_cast<double>(model.max_nondef_actions.value_or(0)), 1, ValueKind::Int);
  Affine form{spare, {}};
  bool skipped = false;
  for (std::size_t i = 0; i < dynamics.actions.size(); ++i) {
    const Field& field = dynamics.action_encoding.fields()[i];
    const Value action = dynamics.actions[i];
    const Value usual = encoded_default(model, field, graph);
    const Interval& box = constraints.bounds[i].box;
    RowMask counted = seen[action];
    counted.resize(field.size());
    for (int slot = 0; slot < field.size(); ++slot) {
      const double value = usual->value(slot);
      const bool needed = !skip_idle || counted[slot] != 0 || value < box.lower->value(slot) ||
                          value > box.upper->value(slot);
      counted[slot] = static_cast<char>(field.kind == ValueKind::Object ? value == 0 : needed);
      skipped |= field.kind != ValueKind::Object && !needed;
    }
    const MapPtr slots = listed_map(set_rows(counted), field.size());
    const bool inverted = field.kind == ValueKind::Bool && usual.is(1);
    if (slots->from > 0) {
      form.constant = form.constant - (inverted ? slots->from : 0);
      form.terms.push_back({action, slots, collapse_map(slots->from),
                            graph.literal(inverted ? 1 : -1, slots->from, ValueKind::Int)});
      spare = spare - reduce(Op::Sum, gather(changed_slots(model, field, action), slots));
    }
  }
  if (!form.terms.empty()) {
    constraints.couplings.insert(constraints.couplings.begin(),
                                 {form, graph.literal(1, 1, ValueKind::Bool), true});
    constraints.checks.push_back(
        {spare, less(spare, 0), graph.literal(0), false, true, model.max_nondef_span});
  }
  return skipped;
}

} // namespace gradplan
