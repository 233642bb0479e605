#include "compiler/programs/sweeps.hpp"

#include "compiler/passes/differentiate.hpp"
#include "kernel/arguments.hpp"

#include <algorithm>

namespace gradplan {
namespace {

/// Writes zeros for the parameters that have no gradient.
Program with_all_gradients(Program backward, Graph& graph, int parameters) {
  std::vector<Output> written = backward.outputs;
  std::ranges::sort(written, {}, &Output::offset);
  written.push_back({Array::Gradient, parameters, {}});
  int covered = 0;
  for (const Output& output : written) {
    if (output.offset > covered) {
      backward.outputs.push_back({Array::Gradient, covered, graph.literal(0, output.offset - covered)});
    }
    covered = output.offset + (output.value ? output.value->size : 0);
  }
  return backward;
}

} // namespace

Sweeps make_sweeps(const Program& step, int parameters, bool with_reward) {
  return split_at_tape({step.states, {step.outputs.begin() + (with_reward ? 0 : 1), step.outputs.end()}},
                       with_all_gradients(differentiate(step), *step.outputs[0].value->graph, parameters));
}

Sweeps make_rollout_sweeps(const Program& step, int parameters) {
  const Output& reward = *std::ranges::find_if(step.outputs, [](const Output& output) {
    return output.array == Array::Result && output.offset == kernel::Reward;
  });
  const Program backward = differentiate({step.states, {reward}}, true);
  return split_at_tape(step, with_all_gradients(backward, *reward.value->graph, parameters));
}

} // namespace gradplan
