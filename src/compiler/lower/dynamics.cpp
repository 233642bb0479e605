#include "compiler/lower/dynamics.hpp"

#include "compiler/lower/like_terms.hpp"
#include "compiler/lower/lowering.hpp"
#include "compiler/model/dependencies.hpp"

#include <gradplan/error.hpp>

#include <numeric>
#include <ranges>

namespace gradplan {
namespace {

Value lower_cpf(const CheckedModel& model, Lowering& lowering, const Cpf& cpf) {
  return lowering.lower(cpf.body, Scope::dense(model, cpf.parameters));
}

void note_range_faults(Lowering& lowering, Value reached, const Span& span, const std::string& name,
                       Dynamics& dynamics) {
  for (const Value occurs : lowering.faults) {
    dynamics.faults.push_back(
        {reached & occurs, span, "a distribution in " + name + " has a parameter out of range", true});
  }
  lowering.faults.clear();
}

/// The fault of a value that is NaN, with the expression that gave it and its fluent, or -1 for the reward.
struct NanFault {
  std::size_t index = 0;
  ExprId body = -1;
  FluentId fluent = -1;
};

/// A NaN in an intermediate fluent is a fault only if it reaches the state, an observation or the reward.
/// It is then the one reported, being the earlier.
void excuse_unseen_nans(const CheckedModel& model, const std::vector<NanFault>& nans, Dynamics& dynamics) {
  std::vector<Value> reader_faults(model.fluents.size(),
                                   dynamics.reward->graph->literal(0, 1, ValueKind::Bool));
  for (const NanFault& nan : std::views::reverse(nans)) {
    Value& occurs = dynamics.faults[nan.index].occurs;
    if (nan.fluent >= 0 && model.fluents[nan.fluent].role == Role::Intermediate) {
      occurs = occurs & reader_faults[nan.fluent];
    }
    for (const FluentId read : intermediates_read(model, nan.body)) {
      reader_faults[read] = reader_faults[read] | occurs;
    }
  }
}

std::vector<Condition> lower_conditions(const CheckedModel& model, Lowering& lowering,
                                        const std::vector<ExprId>& ids) {
  return map_to_vector(ids, [&](ExprId id) { return Condition{lowering.lower(id, {}), model[id].span}; });
}

/// Lowers the intermediate fluents that invariants and terminations read, from the current state.
void lower_derived(const CheckedModel& model, Lowering& lowering) {
  std::vector<ExprId> conditions = model.invariants;
  conditions.insert(conditions.end(), model.terminations.begin(), model.terminations.end());
  for (const Cpf* cpf : cpfs_behind(model, conditions)) {
    lowering.current[cpf->fluent] = lower_cpf(model, lowering, *cpf);
  }
}

void bind_actions(Graph& graph, Lowering& lowering, Dynamics& dynamics) {
  for (const Field& field : dynamics.action_encoding.fields()) {
    lowering.current[field.fluent] =
        graph.input(Array::Action, field.offset, field.size(), field.slot_kind());
    dynamics.actions.push_back(lowering.current[field.fluent]);
  }
}

void bind_series(const CheckedModel& model, Graph& graph) {
  if (model.series) {
    graph.series = {model.series, &model.series->array()};
  }
}

Dynamics lower_step(const CheckedModel& model, Graph& graph) {
  Dynamics dynamics{{model, Role::State}, {model, Role::Action}, {model, Role::Observation}, model.series};
  Lowering lowering(model, graph);
  bind_series(model, graph);
  const int clock = dynamics.state_encoding.clock();
  lowering.clock = clock >= 0 ? graph.input(Array::State, clock, 1, ValueKind::Int) : Value();
  for (const Field& field : dynamics.state_encoding.fields()) {
    lowering.current[field.fluent] = graph.input(Array::State, field.offset, field.size(), field.slot_kind());
  }
  bind_actions(graph, lowering, dynamics);
  std::vector<NanFault> nans;
  const auto note_faults = [&](Value value, const Cpf& cpf, const std::string& name) {
    note_range_faults(lowering, 1, cpf.span, name, dynamics);
    if (value->risky) {
      nans.push_back({dynamics.faults.size(), cpf.body, cpf.fluent});
      dynamics.faults.push_back({reduce(Op::Any, ~equal(value, value)), cpf.span, name + " is not a number"});
    }
  };
  for (const Cpf& cpf : model.cpfs) {
    const Fluent& fluent = model.fluents[cpf.fluent];
    const Value value = lower_cpf(model, lowering, cpf);
    (fluent.role == Role::State ? lowering.primed : lowering.current)[cpf.fluent] = value;
    note_faults(value, cpf, "'" + fluent.name + "'");
  }
  for (const Field& field : dynamics.state_encoding.fields()) {
    std::vector<int> slots(field.size());
    std::iota(slots.begin(), slots.end(), field.offset);
    dynamics.states.push_back(
        {lowering.current[field.fluent], lowering.primed[field.fluent], std::move(slots)});
  }
  for (const Field& field : dynamics.observation_encoding.fields()) {
    dynamics.observations.push_back(lowering.current[field.fluent]);
  }
  for (FluentId id = 0; id < std::ssize(model.fluents); ++id) {
    if (model.fluents[id].role == Role::Intermediate && model.fluents[id].size > 0) {
      dynamics.intermediates.push_back(lowering.current[id]);
    }
  }
  dynamics.reward = lowering.lower(model.reward, {});
  note_faults(dynamics.reward, {-1, {}, model.reward, model[model.reward].span}, "the reward");
  excuse_unseen_nans(model, nans, dynamics);
  dynamics.terms = lowering.terms;
  dynamics.preconditions = lower_conditions(model, lowering, model.preconditions);

  for (const Field& field : dynamics.state_encoding.fields()) {
    lowering.current[field.fluent] = lowering.primed[field.fluent];
  }
  if (clock >= 0) {
    dynamics.states.push_back({lowering.clock, lowering.clock + 1, {clock}});
    lowering.clock = dynamics.states.back().next;
  }
  lower_derived(model, lowering);
  dynamics.invariants = lower_conditions(model, lowering, model.invariants);
  dynamics.terminal = graph.literal(0, 1, ValueKind::Bool);
  for (const ExprId condition : model.terminations) {
    const Value holds = lowering.lower(condition, {});
    note_range_faults(lowering, ~dynamics.terminal, model[condition].span, "a termination condition",
                      dynamics);
    dynamics.terminal = dynamics.terminal | holds;
  }
  return dynamics;
}

} // namespace

Dynamics lower_model(const CheckedModel& model, Graph& graph) {
  try {
    const std::optional<CheckedModel> rolled = roll_like_terms(model);
    return lower_step(rolled ? *rolled : model, graph);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::Resource || graph.span.line == 0) {
      throw;
    }
    throw Error(error.kind(), model.quote(graph.span, error.what()));
  }
}

Dynamics lower_state_space(const CheckedModel& model, Graph& graph) {
  Dynamics space{{model, Role::State}, {model, Role::State}, {model, Role::Observation}};
  Lowering lowering(model, graph);
  bind_series(model, graph);
  // A limit that reads a series is no fixed bound, just as one that reads noise is none.
  lowering.clock = graph.input(Array::Uniform, 0, 1);
  bind_actions(graph, lowering, space);
  lower_derived(model, lowering);
  space.preconditions = lower_conditions(model, lowering, model.invariants);
  return space;
}

} // namespace gradplan
