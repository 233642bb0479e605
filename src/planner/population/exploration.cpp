#include "planner/population/exploration.hpp"

#include "compiler/programs/episode.hpp"
#include "kernel/arguments.hpp"
#include "kernel/special.hpp"
#include "planner/search/constants.hpp"

#include <algorithm>

namespace gradplan {
namespace {

/// Mixes a boolean action's probability with a sample of it. Two half-taken actions can achieve what neither
/// does, and only sampled ones reveal that.
Value sample_action(const Field& field, Value chance) {
  if (field.kind != ValueKind::Bool) {
    return chance;
  }
  Graph& graph = *chance->graph;
  const Value drawn =
      less(graph.input(Array::Uniform, kPolicyNoise + field.offset, field.size()), stop(chance));
  const Value share = graph.input(Array::Setting, kernel::SampledShare, 1);
  return apply(Op::AsBool, through(chance + share * stop(drawn - chance), chance));
}

/// Rewards a pseudo-random subset of a boolean state's rows, which the exploration seed picks.
Value exploration_bonus(const Carried& state) {
  Graph& graph = *state.next->graph;
  std::vector<double> keys(state.slots.size());
  std::ranges::transform(state.slots, keys.begin(), [](int slot) {
    return 20 * kernel::special::Substream::seeded(slot + 1).uniform() + 20;
  });
  const Value phase = graph.constant(std::move(keys), ValueKind::Real) *
                      graph.input(Array::Setting, kernel::ExplorationSeed, 1);
  const Value weight = max(phase - apply(Op::Floor, phase) - kExploration.unrewarded_share, 0);
  return graph.input(Array::Setting, kernel::ExplorationBonus, 1) * reduce(Op::Sum, weight * state.next);
}

Value add_bonuses(const Dynamics& dynamics, Value reward) {
  for (const Carried& state : dynamics.states) {
    reward = state.current->type == ValueKind::Bool ? reward + exploration_bonus(state) : reward;
  }
  return reward;
}

} // namespace

TrainingOptions with_exploration(TrainingOptions options) {
  options.shape_reward = add_bonuses;
  options.shape_action = sample_action;
  return options;
}

} // namespace gradplan
