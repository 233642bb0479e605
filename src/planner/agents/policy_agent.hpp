#pragma once

#include "planner/agents/agent.hpp"
#include "planner/policy/policy_runner.hpp"

namespace gradplan {

/// An agent that trains one policy for all states, and acts by it on the host.
class PolicyAgent : public Agent {
public:
  Progress improve(const Budget& budget) final {
    const Progress progress = spend(budget);
    if (progress.epochs > 0) {
      run_latest();
    }
    return progress;
  }

  std::span<const double> act(int step, std::span<const double> input) final {
    if (!improved_) {
      improve(options_.budget);
    }
    const std::span<const double> action = runner().act(step, input);
    warn_of_action(runner().executor(), step);
    return action;
  }

  [[nodiscard]] ExpectedPlan expected_plan() final { return runner().expected_plan(); }

protected:
  using Agent::Agent;

  [[nodiscard]] virtual PolicyRunner& runner() = 0;
  /// Makes `runner` act by the best policy so far.
  virtual void run_latest() = 0;
};

} // namespace gradplan
