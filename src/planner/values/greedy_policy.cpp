#include "planner/values/greedy_policy.hpp"

namespace gradplan {

GreedyPolicy::GreedyPolicy(const Task& task, const ValueFunction& function)
    : model_(task, make_decision_step(task), nullptr), network_(model_.adopt(function)), values_(model_),
      state_(model_.size(), 1) {}

void GreedyPolicy::act(std::span<const double> state, int steps, std::span<double> parameters) {
  model_.transition.compact(state, std::span(state_[0], model_.size()));
  values_.evaluate(network_, state_, std::array{std::clamp(steps, 1, ValueNetwork::kMostSteps)});
  std::ranges::copy(values_.parameters(values_.best(0), 0), parameters.begin());
}

} // namespace gradplan
