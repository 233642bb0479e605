#include "planner/values/greedy_policy.hpp"

namespace gradplan {

GreedyPolicy::GreedyPolicy(const Task& task, const ValueFunction& function)
    : model_(task, make_decision_step(task), nullptr), network_(model_.adopt(function)), values_(model_),
      state_(model_.size(), 1), action_(TileStep::kFirstParameter + model_.actions.parameters(), 1) {}

void GreedyPolicy::act(std::span<const double> state, int steps, std::span<double> parameters) {
  model_.transition.compact(state, std::span(state_[0], model_.size()));
  const std::array left{std::clamp(steps, 1, ValueNetwork::kMostSteps)};
  values_.evaluate(network_, state_, left);
  action_.set_lane(0, values_.parameters(values_.best(0), 0), TileStep::kFirstParameter);
  values_.refine(network_, state_, left, action_);
  std::copy_n(action_[TileStep::kFirstParameter], parameters.size(), parameters.begin());
}

} // namespace gradplan
