#include "compiler/programs/episode.hpp"

namespace gradplan {

Episode make_episode(const Dynamics& dynamics) {
  Graph& graph = *dynamics.reward->graph;
  graph.span = dynamics.terminal->span;
  if (dynamics.terminal.is(0)) {
    return {dynamics.states, ~dynamics.terminal, ~dynamics.terminal};
  }
  const int slot = dynamics.state_encoding.size();
  const Value alive = graph.input(Array::State, slot, 1, ValueKind::Bool);
  Episode episode{dynamics.states, alive, alive & ~dynamics.terminal};
  episode.states.push_back({alive, episode.alive_next, {slot}});
  return episode;
}

void encode_start(const Dynamics& dynamics, std::span<const double> state, std::span<double> encoded) {
  dynamics.state_encoding.encode(state, encoded);
  encoded[dynamics.state_encoding.size()] = 1;
}

std::vector<double> encode_start(const Dynamics& dynamics, std::span<const double> state) {
  std::vector<double> encoded(dynamics.state_encoding.size() + 1);
  encode_start(dynamics, state, encoded);
  return encoded;
}

std::vector<Value> parameter_inputs(const Dynamics& dynamics) {
  return map_to_vector(dynamics.actions, [](Value action) {
    return action->graph->input(Array::Parameter, action->offset, action->size);
  });
}

Program with_actions(const Program& program, const Dynamics& dynamics, const std::vector<Value>& actions) {
  NodeTable<Value> replacements;
  for (std::size_t i = 0; i < actions.size(); ++i) {
    replacements[dynamics.actions[i]] = actions[i];
  }
  return substitute(program, replacements);
}

Program compact_noise(const Program& program) {
  return compact_inputs(compact_inputs(program, Array::Uniform), Array::Normal);
}

} // namespace gradplan
