#pragma once

#include "engine/network/host_network.hpp"
#include "planner/execution/executor.hpp"
#include "planner/policy/policy_data.hpp"
#include "planner/values/greedy_policy.hpp"

namespace gradplan {

/// Acts by a plan, a network or a value function, on the host. Once built, it allocates nothing.
class PolicyRunner {
public:
  /// The task must outlive this. It may have other non-fluents than the one that the data was made for.
  PolicyRunner(const Task& task, std::shared_ptr<const PolicyData> data, std::uint64_t seed);

  /// From a flat state or observation, a flat, legal action, valid until the next call. A network that
  /// observes cannot know the state, so its constraints are taken in the initial one.
  std::span<const double> act(int step, std::span<const double> input);

  /// Of the latest `act`. A network that observes has no state to look ahead from, so it expects no steps.
  [[nodiscard]] ExpectedPlan expected_plan() const;

  [[nodiscard]] bool observes() const { return network_ != nullptr && network_->observes; }
  [[nodiscard]] const Executor& executor() const { return executor_; }
  /// Continues the episode of another runner of the same data.
  void continue_from(const PolicyRunner& other);

private:
  void check_step(int step) const;
  void choose_parameters(int step);
  std::span<const double> run_network(int step);
  std::span<const double> run_plan(int step);

  const Task& task_;
  std::shared_ptr<const PolicyData> data_;
  std::uint64_t seed_;
  /// Null for the other kinds.
  const Network* network_;
  std::optional<HostNetwork> host_network_;
  std::unique_ptr<GreedyPolicy> greedy_;
  Executor executor_;
  /// For each of the task's slots, which of the data's outputs sets it, or -1.
  std::vector<int> sources_;
  std::vector<double> parameters_;
  /// A plan's step, after its feedback.
  std::vector<double> outputs_;
  /// All are encoded. The observation is followed by the action that led to it.
  std::vector<double> state_;
  std::vector<double> observation_;
  std::vector<double> last_action_;
  /// The network's inputs, which remember the window.
  std::vector<double> inputs_;
  /// The step that `inputs_` are of, and the one that was last acted on.
  int last_step_ = -1;
  int acted_step_ = -1;
};

} // namespace gradplan
