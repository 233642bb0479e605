#include "compiler/programs/features.hpp"

#include "compiler/passes/dataflow.hpp"

#include <algorithm>

namespace gradplan {
namespace {

void add_rows(Value value, int first_slot, const std::vector<int>& rows, Features& features) {
  if (!rows.empty()) {
    features.outputs.push_back({Array::Record, static_cast<int>(features.slots.size()),
                                gather(value, listed_map(rows, value->size))});
  }
  for (const int row : rows) {
    features.slots.push_back(first_slot + row);
  }
}

} // namespace

Features state_features(const Dynamics& dynamics, const Program& step) {
  NodeTable<RowMask> live = live_rows(step);
  Features features;
  for (std::size_t i = 0; i < dynamics.state_encoding.fields().size(); ++i) {
    const Carried& state = dynamics.states[i];
    add_rows(state.next, dynamics.state_encoding.fields()[i].offset, set_rows(live[state.current]), features);
  }
  return features;
}

Features observed_features(const Dynamics& dynamics) {
  Features features;
  for (std::size_t i = 0; i < dynamics.observations.size(); ++i) {
    const Value observation = dynamics.observations[i];
    add_rows(observation, dynamics.observation_encoding.fields()[i].offset,
             set_rows(RowMask(observation->size, 1)), features);
  }
  return features;
}

void add_action_features(const Dynamics& dynamics, const std::vector<int>& slots, Features& features) {
  auto slot = slots.begin();
  for (const Value action : dynamics.actions) {
    std::vector<int> rows;
    for (; slot != slots.end() && *slot < action->offset + action->size; ++slot) {
      rows.push_back(*slot - action->offset);
    }
    add_rows(action, dynamics.observation_encoding.size() + action->offset, rows, features);
  }
}

Program with_window(Program program, const Dynamics& dynamics, int window) {
  const int features = program.extent(Array::Record);
  // Past the encoded state and the flag that the episode goes on.
  const int first_free = dynamics.state_encoding.size() + 1;
  for (const Output& output : std::vector(program.outputs)) {
    Value newer = output.value;
    for (int age = 1; output.array == Array::Record && age < window; ++age) {
      const int offset = age * features + output.offset;
      const Value older = newer->graph->input(Array::State, first_free + offset, newer->size);
      program.states.push_back({older, newer, {}});
      program.outputs.push_back({Array::Record, offset, older});
      newer = older;
    }
  }
  return program;
}

Program with_forecast(Program program, const Dynamics& dynamics, int offset, int steps) {
  if (steps == 0) {
    return program;
  }
  const Carried& clock = dynamics.states.back();
  if (std::ranges::find(program.states, clock.current, &Carried::current) == program.states.end()) {
    program.states.push_back(clock);
  }
  std::vector<double> leads;
  std::vector<double> columns;
  for (int place = 0; place < dynamics.series->columns() * steps; ++place) {
    const int column = place / steps;
    leads.push_back(place % steps);
    columns.push_back(column);
  }
  Graph& graph = *clock.current->graph;
  program.outputs.push_back({Array::Record, offset,
                             apply(Op::Series, clock.next + graph.constant(std::move(leads), ValueKind::Int),
                                   graph.constant(std::move(columns), ValueKind::Int))});
  return program;
}

} // namespace gradplan
