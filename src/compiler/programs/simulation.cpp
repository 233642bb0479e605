#include "compiler/programs/simulation.hpp"

#include "compiler/constraints/decode.hpp"
#include "compiler/constraints/max_nondef.hpp"
#include "compiler/passes/keep_nans.hpp"
#include "compiler/passes/relax.hpp"
#include "compiler/programs/episode.hpp"
#include "kernel/arguments.hpp"

namespace gradplan {
namespace {

Value first_code(Graph& graph, const std::vector<Value>& events) {
  Value code = graph.literal(0, 1, ValueKind::Int);
  for (int i = static_cast<int>(events.size()); i > 0; --i) {
    code = select(events[i - 1], i, code);
  }
  return code;
}

Value broken_code(Graph& graph, const std::vector<Condition>& conditions) {
  return first_code(graph, map_to_vector(conditions, [](const Condition& each) { return ~each.holds; }));
}

std::vector<Condition> all_preconditions(const CheckedModel& model, const Dynamics& dynamics) {
  std::vector<Condition> conditions = dynamics.preconditions;
  conditions.push_back({within_max_nondef(model, dynamics), model.max_nondef_span});
  return conditions;
}

/// A condition in which the equalities of reals that help it to be `wanted` hold within their tolerance.
Value lenient(Value x, bool wanted = true) {
  if (x->op == Op::Equal && wanted && std::max(x[0]->type, x[1]->type) == ValueKind::Real) {
    return x | less_equal(abs(x[0] - x[1]), equality_tolerance(abs(x[0]) + abs(x[1])));
  }
  std::vector<Value> operands = x->operands;
  switch (x->op) {
  case Op::Not:
  case Op::And:
  case Op::Or:
  case Op::All:
  case Op::Any:
  case Op::Gather:
  case Op::Select:
    for (Value& operand : std::span(operands).subspan(x->op == Op::Select ? 1 : 0)) {
      operand = lenient(operand, wanted != (x->op == Op::Not));
    }
    return rebuild(x, std::move(operands));
  default: return x;
  }
}

std::vector<Condition> made_lenient(std::vector<Condition> conditions) {
  for (Condition& condition : conditions) {
    condition.holds = lenient(condition.holds);
  }
  return conditions;
}

Program checking_program(const Dynamics& dynamics, const std::vector<Condition>& conditions,
                         kernel::Result amount, kernel::Result code) {
  Graph& graph = *dynamics.reward->graph;
  Value violation = graph.literal(0);
  Value intolerable = violation;
  for (const Condition& condition : conditions) {
    Value own = graph.literal(0);
    for (const Atom& atom : split_into_atoms(condition)) {
      const Value missed = reduce(Op::Sum, select(atom.guard & ~atom.holds, max(-atom.margin, 1e-300), 0));
      violation = violation + missed;
      own = own + missed;
    }
    const Value is_tolerated = lenient(condition.holds);
    intolerable = intolerable + (is_tolerated == condition.holds ? own : select(is_tolerated, 0, own));
  }
  Program program{{},
                  {{Array::Result, amount, violation},
                   {Array::Result, code, broken_code(graph, conditions)},
                   {Array::Record, 0, intolerable}}};
  return compact_noise(harden(keep_nans(program)));
}

Program exact_step(const CheckedModel& model, const Dynamics& dynamics, bool details,
                   bool is_lenient = false) {
  Graph& graph = *dynamics.reward->graph;
  const Episode episode = make_episode(dynamics);
  const std::vector<Value> faults = map_to_vector(dynamics.faults, &Fault::occurs);
  const auto code_of = [&](const std::vector<Condition>& conditions) {
    return broken_code(graph, is_lenient ? made_lenient(conditions) : conditions);
  };
  const Value illegal = code_of(all_preconditions(model, dynamics));
  const Value broken = code_of(dynamics.invariants);
  Program program{episode.states, {{Array::Record, 0, dynamics.reward}}};
  for (const auto& [result, value] : {std::pair{kernel::Reward, dynamics.reward},
                                      {kernel::Illegal, less(0, illegal)},
                                      {kernel::Broken, less(0, broken)},
                                      {kernel::Alive, episode.alive_next},
                                      {kernel::IllegalCode, illegal},
                                      {kernel::BrokenCode, broken},
                                      {kernel::FaultCode, first_code(graph, faults)}}) {
    program.outputs.push_back({Array::Result, result, select(episode.alive, value, 0)});
  }
  const RecordLayout layout(dynamics);
  for (const Carried& state : dynamics.states) {
    program.outputs.push_back({Array::Record, layout.next + state.current->offset, state.next});
  }
  for (std::size_t i = 0; i < dynamics.observations.size(); ++i) {
    const int offset = layout.observation + dynamics.observation_encoding.fields()[i].offset;
    program.outputs.push_back({Array::Record, offset, dynamics.observations[i]});
  }
  if (details) {
    int offset = layout.intermediate;
    for (const Value intermediate : dynamics.intermediates) {
      program.outputs.push_back({Array::Record, offset, intermediate});
      offset += intermediate->size;
    }
  }
  return keep_nans(program);
}

/// Uniform between two bounds, exponential beyond one, and normal around the default with none.
Value random_parameter(Value action, const Interval& now, double usual) {
  Graph& graph = *action->graph;
  const Value uniform = graph.input(Array::Uniform, kPolicyNoise + action->offset, action->size);
  if (action->type == ValueKind::Bool) {
    return uniform;
  }
  const double reach = action->type == ValueKind::Int ? 0.5 : 0;
  const Value lower = now.lower - reach;
  const Value upper = now.upper + reach;
  const Value tail = -apply(Op::Ln, uniform);
  const Value normal = graph.input(Array::Normal, kPolicyNoise + action->offset, action->size);
  const Value has_upper = apply(Op::IsFinite, upper);
  return select(apply(Op::IsFinite, lower),
                select(has_upper, lower + uniform * (upper - lower), lower + tail),
                select(has_upper, upper - tail, usual + normal));
}

std::vector<Value> random_actions(const CheckedModel& model, const Dynamics& dynamics) {
  Constraints constraints = analyse_constraints(dynamics, false);
  add_max_nondef(model, dynamics, false, constraints);
  std::vector<Value> parameters;
  for (std::size_t i = 0; i < dynamics.actions.size(); ++i) {
    const double usual = model.fluents[dynamics.action_encoding.fields()[i].fluent].default_value;
    parameters.push_back(random_parameter(dynamics.actions[i], constraints.bounds[i].now, usual));
  }
  return decode_action(model, dynamics, constraints, parameters, Decoding::Exact);
}

void record_actions(Program& program, const Dynamics& dynamics, int offset) {
  for (const Value action : dynamics.actions) {
    program.outputs.push_back({Array::Record, offset + action->offset, action});
  }
}

std::vector<Value> given_actions(const Dynamics& dynamics) {
  return map_to_vector(dynamics.actions, [](Value action) {
    return action->graph->input(Array::Parameter, action->offset, action->size, action->type);
  });
}

Program under_given_actions(const Program& step, const Dynamics& dynamics) {
  return compact_noise(drop_unused_states(harden(with_actions(step, dynamics, given_actions(dynamics)))));
}

} // namespace

Program simulation_program(const CheckedModel& model, const Dynamics& dynamics, bool details) {
  return under_given_actions(exact_step(model, dynamics, details), dynamics);
}

Program unhardened_program(const CheckedModel& model, const Dynamics& dynamics) {
  return with_actions(exact_step(model, dynamics, false), dynamics, given_actions(dynamics));
}

Program played_program(const CheckedModel& model, const Dynamics& dynamics, bool details, bool is_lenient) {
  Program step = exact_step(model, dynamics, details, is_lenient);
  Program flags;
  int offset = step.extent(Array::Record);
  for (const Condition& invariant : is_lenient ? made_lenient(dynamics.invariants) : dynamics.invariants) {
    flags.outputs.push_back({Array::Record, offset++, ~invariant.holds});
  }
  std::ranges::copy(keep_nans(flags).outputs, std::back_inserter(step.outputs));
  return under_given_actions(step, dynamics);
}

Program random_policy_program(const CheckedModel& model, const Dynamics& dynamics, bool details) {
  Program program = exact_step(model, dynamics, details);
  record_actions(program, dynamics, RecordLayout(dynamics).action);
  return compact_noise(harden(with_actions(program, dynamics, random_actions(model, dynamics))));
}

Program random_action_program(const CheckedModel& model, const Dynamics& dynamics) {
  Program program;
  record_actions(program, dynamics, 0);
  return compact_noise(harden(with_actions(program, dynamics, random_actions(model, dynamics))));
}

Program legality_program(const CheckedModel& model, const Dynamics& dynamics) {
  return checking_program(dynamics, all_preconditions(model, dynamics), kernel::Illegal, kernel::IllegalCode);
}

Program invariant_program(const Dynamics& dynamics) {
  return checking_program(dynamics, dynamics.invariants, kernel::Broken, kernel::BrokenCode);
}

Program margins_program(const Dynamics& dynamics, bool with_invariants, std::vector<char>& is_equality) {
  std::vector<Condition> conditions = dynamics.preconditions;
  if (with_invariants) {
    conditions.insert(conditions.end(), dynamics.invariants.begin(), dynamics.invariants.end());
  }
  Program program;
  std::vector<Output> sizes;
  for (const Condition& condition : conditions) {
    for (const Atom& atom : split_into_atoms(condition)) {
      if (atom.margin->type == ValueKind::Real) {
        const int offset = static_cast<int>(is_equality.size());
        // The least that is taken from a strict margin keeps zero from counting as met.
        const Value margin = atom.strict ? atom.margin - 1e-300 : atom.margin;
        program.outputs.push_back({Array::Record, offset, select(atom.guard, margin, kInfinity)});
        sizes.push_back({Array::Record, offset, atom.scale});
        is_equality.insert(is_equality.end(), program.outputs.back().value->size, atom.is_equality ? 1 : 0);
      }
    }
  }
  for (Output& size : sizes) {
    size.offset += static_cast<int>(is_equality.size());
    program.outputs.push_back(size);
  }
  return compact_noise(harden(program));
}

Program bounds_program(const Dynamics& dynamics) {
  const Constraints constraints = analyse_constraints(dynamics, false);
  Program program;
  for (std::size_t i = 0; i < dynamics.actions.size(); ++i) {
    const int offset = dynamics.actions[i]->offset;
    const Interval& now = constraints.bounds[i].now;
    program.outputs.push_back({Array::Record, offset, now.lower});
    program.outputs.push_back({Array::Record, dynamics.action_encoding.size() + offset, now.upper});
  }
  return harden(program);
}

Span illegal_place(const CheckedModel& model, const Dynamics& dynamics, int code) {
  return code > static_cast<int>(dynamics.preconditions.size()) ? model.max_nondef_span
                                                                : dynamics.preconditions[code - 1].span;
}

} // namespace gradplan
