#include "compiler/programs/episode.hpp"

#include <algorithm>

namespace gradplan {
namespace {

void end_start(const Dynamics& dynamics, int step, std::span<double> encoded) {
  if (dynamics.series) {
    encoded[dynamics.state_encoding.clock()] = dynamics.series->clock(step);
  }
  encoded[dynamics.state_encoding.size()] = 1;
}

} // namespace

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

void encode_start(const Dynamics& dynamics, std::span<const double> state, int step,
                  std::span<double> encoded) {
  dynamics.state_encoding.encode(state, encoded);
  end_start(dynamics, step, encoded);
}

std::vector<double> encode_start(const Dynamics& dynamics, std::span<const double> state, int step) {
  std::vector<double> encoded(dynamics.state_encoding.size() + 1);
  encode_start(dynamics, state, step, encoded);
  return encoded;
}

void copy_start(const Dynamics& dynamics, std::span<const double> other, int step,
                std::span<double> encoded) {
  std::copy_n(other.begin(), std::min(other.size(), encoded.size()), encoded.begin());
  end_start(dynamics, step, encoded);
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
