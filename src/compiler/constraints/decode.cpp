#include "compiler/constraints/decode.hpp"

#include "compiler/constraints/projection.hpp"
#include "compiler/lower/one_hot.hpp"
#include "kernel/arguments.hpp"

#include <algorithm>

namespace gradplan {
namespace {

/// Keeps an enum's weights from being all zero.
constexpr double kLeastWeight = 1e-4;

Value with_probability_floor(Value preference) {
  const Value least = preference->graph->input(Array::Setting, kernel::ProbabilityFloor, 1);
  return least + (1 - least) * preference;
}

Value decode_flags(Value preference, const Interval& now, Decoding decoding) {
  if (decoding == Decoding::Smooth) {
    return apply(Op::AsBool, now.lower + with_probability_floor(preference) * (now.upper & ~now.lower));
  }
  return now.lower | (less(0.5, preference) & now.upper);
}

Value decode_enum(Value preference, const Interval& now, int width, Decoding decoding) {
  if (decoding != Decoding::Smooth) {
    return hard_argmax(preference + 4 * now.upper + 2 * now.lower, width);
  }
  const MapPtr rows = row_map(preference->size / width, width);
  const Value open = now.lower | (now.upper & ~gather(reduce(Op::Any, now.lower, rows), rows));
  const Value weights = (with_probability_floor(preference) + kLeastWeight) * open;
  return apply(Op::AsBool, weights * gather(1 / max(sum(weights, rows), kLeastWeight), rows));
}

Value decode_number(Value parameter, const Bounds& bounds, ValueKind kind, Decoding decoding) {
  const Interval& now = bounds.now;
  Value value = kind == ValueKind::Int ? apply(Op::Round, parameter) : parameter;
  if (decoding == Decoding::Careful || now.lower != bounds.box.lower || now.upper != bounds.box.upper) {
    value = apply(Op::Clamp, value, now.lower, now.upper);
  }
  if (decoding == Decoding::Careful && kind == ValueKind::Real) {
    const Value wanted = value->graph->input(Array::Setting, kernel::Margin, 1) * (1 + abs(value));
    const Value gap = max(min(wanted, 0.5 * (now.upper - now.lower)), 0);
    value = apply(Op::Clamp, value, now.lower + gap, now.upper - gap);
  }
  return value;
}

/// max-nondef-actions clears an enum's other slots; the default's takes up what they lose.
Value restore_default(Value slots, int width, int usual) {
  const MapPtr rows = row_map(slots->size / width, width);
  const Value is_usual = equal(column_numbers(*slots->graph, rows->to, width), usual);
  return apply(Op::AsBool, select(is_usual, 1 - gather(sum(select(is_usual, 0, slots), rows), rows), slots));
}

} // namespace

std::vector<Value> decode_action(const CheckedModel& model, const Dynamics& dynamics,
                                 const Constraints& constraints, const std::vector<Value>& parameters,
                                 Decoding decoding) {
  dynamics.reward->graph->span = {};
  const std::vector<Field>& fields = dynamics.action_encoding.fields();
  std::vector<Choice> choices;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const Bounds& bounds = constraints.bounds[i];
    Value value;
    if (fields[i].kind == ValueKind::Object) {
      value = decode_enum(parameters[i], bounds.now, fields[i].width, decoding);
    } else if (fields[i].kind == ValueKind::Bool) {
      value = decode_flags(parameters[i], bounds.now, decoding);
    } else {
      value = decode_number(parameters[i], bounds, fields[i].kind, decoding);
    }
    choices.push_back(
        {dynamics.actions[i], value, parameters[i], bounds, model.fluents[fields[i].fluent].default_value});
  }
  // Lower limits come last, since projecting onto an upper limit only ever clears actions.
  std::vector<Coupling> couplings;
  std::ranges::remove_copy_if(constraints.couplings, std::back_inserter(couplings), is_lower_limit);
  std::ranges::copy_if(constraints.couplings, std::back_inserter(couplings), is_lower_limit);
  for (const Coupling& coupling : couplings) {
    project(coupling, choices, decoding);
    for (std::size_t i = 0; coupling.counts && i < fields.size(); ++i) {
      if (fields[i].kind == ValueKind::Object) {
        choices[i].value =
            restore_default(choices[i].value, fields[i].width, static_cast<int>(choices[i].usual));
      }
    }
  }
  return map_to_vector(choices, &Choice::value);
}

} // namespace gradplan
