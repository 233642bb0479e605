#include "compiler/programs/sweeps.hpp"

#include "compiler/passes/differentiate.hpp"
#include "compiler/passes/seeds.hpp"
#include "compiler/passes/streamline.hpp"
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

double cost_of(const Sweeps& sweeps) {
  constexpr double kTapeSlotCost = 6;
  return work(sweeps.forward) + work(sweeps.backward) + kTapeSlotCost * sweeps.forward.extent(Array::Tape);
}

/// Hoisting adjoints out of sums lengthens the tape, and repeats the terms that another sum still needs.
Sweeps cheapest_sweeps(const Program& step, const Program& outputs, const Program& adjoint) {
  const Program values = drop_surrogates(step);
  const Program forward = drop_surrogates(outputs);
  const Program backward = drop_surrogates(adjoint);
  Sweeps plain = split_at_tape(forward, merge_factors(backward, values));
  const Program hoisted = hoist_seeds(backward);
  if (hoisted.roots() == backward.roots()) {
    return plain;
  }
  Sweeps early = split_at_tape(forward, merge_factors(hoisted, values));
  return cost_of(early) < cost_of(plain) ? early : plain;
}

} // namespace

Sweeps make_sweeps(const Program& step, int parameters, bool with_reward) {
  return cheapest_sweeps(step,
                         {step.states, {step.outputs.begin() + (with_reward ? 0 : 1), step.outputs.end()}},
                         with_all_gradients(differentiate(step), *step.outputs[0].value->graph, parameters));
}

Sweeps make_rollout_sweeps(const Program& step, int parameters) {
  const Output& reward = *std::ranges::find_if(step.outputs, [](const Output& output) {
    return output.array == Array::Result && output.offset == kernel::Reward;
  });
  const Program backward = differentiate({step.states, {reward}}, true);
  return cheapest_sweeps(step, step, with_all_gradients(backward, *reward.value->graph, parameters));
}

} // namespace gradplan
