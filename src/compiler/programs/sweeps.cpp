#include "compiler/programs/sweeps.hpp"

#include "compiler/passes/differentiate.hpp"
#include "compiler/passes/prologue.hpp"
#include "compiler/passes/seeds.hpp"
#include "compiler/passes/streamline.hpp"
#include "kernel/arguments.hpp"

#include <algorithm>

namespace gradplan {
namespace {

/// A prologue takes a pass over the plans and a barrier in each epoch, so it must save this share of a step's
/// work, and this many additions.
constexpr double kLeastPrologueShare = 0.1;
constexpr double kLeastPrologueSaving = 2000;
/// Its values are stored one by one, and not a tile at a time.
constexpr double kPreparedSlotCost = 16;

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

/// Drops the states that neither the forward sweep's outputs nor the backward sweep need. The choice of tape
/// would otherwise take the values behind them for ones that the forward sweep computes anyway.
Program with_needed_states(Program forward, const Program& backward) {
  Program both = forward;
  for (const Value root : backward.roots()) {
    both.outputs.push_back({Array::Tape, 0, root});
  }
  forward.states = drop_unused_states(both).states;
  return forward;
}

Sweeps taped_sweeps(const Program& whole_forward, const Program& backward, int samples) {
  const Program forward = with_needed_states(whole_forward, backward);
  Sweeps whole = split_at_tape(forward, backward);
  const double least_saving = std::max(kLeastPrologueShare * cost_of(whole), kLeastPrologueSaving);
  if (samples == 1 || cost_of(whole) < least_saving) {
    return whole;
  }
  const Sweeps rest = split_prologue(forward, backward);
  Sweeps split = split_at_tape(rest.forward, rest.backward);
  split.prologue = rest.prologue;
  const double shared = work(split.prologue) + kPreparedSlotCost * split.prologue.extent(Array::Record);
  return cost_of(split) + shared / samples + least_saving < cost_of(whole) ? split : whole;
}

/// Hoisting adjoints out of sums lengthens the tape, and repeats the terms that another sum still needs.
Sweeps cheapest_sweeps(const Program& step, const Program& outputs, const Program& adjoint, int samples = 1) {
  const Program values = drop_surrogates(step);
  const Program forward = drop_surrogates(outputs);
  const Program backward = drop_surrogates(adjoint);
  Sweeps plain = taped_sweeps(forward, merge_factors(backward, values), samples);
  const Program hoisted = hoist_seeds(backward);
  if (hoisted.roots() == backward.roots()) {
    return plain;
  }
  Sweeps early = taped_sweeps(forward, merge_factors(hoisted, values), samples);
  return cost_of(early) < cost_of(plain) ? early : plain;
}

} // namespace

Sweeps make_sweeps(const Program& step, int parameters, bool with_reward, int samples) {
  return cheapest_sweeps(
      step, {step.states, {step.outputs.begin() + (with_reward ? 0 : 1), step.outputs.end()}},
      with_all_gradients(differentiate(step), *step.outputs[0].value->graph, parameters), samples);
}

Sweeps make_rollout_sweeps(const Program& step, int parameters, bool seeded) {
  const Output& reward = *std::ranges::find_if(step.outputs, [](const Output& output) {
    return output.array == Array::Result && output.offset == kernel::Reward;
  });
  Program objective{step.states, {reward}};
  if (seeded) {
    objective.outputs[0].value = reward.value->graph->literal(0);
    std::ranges::copy_if(step.outputs, std::back_inserter(objective.outputs),
                         [](const Output& output) { return output.array == Array::Record; });
  }
  const Program backward = differentiate(objective, true);
  return cheapest_sweeps(step, step, with_all_gradients(backward, *reward.value->graph, parameters));
}

} // namespace gradplan
