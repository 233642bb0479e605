#pragma once

#include "planner/agents/plan_search.hpp"
#include "planner/execution/executor.hpp"
#include "planner/execution/preview.hpp"

#include <set>

namespace gradplan {

/// Shows what a search for plans expects, and warns of the invariants that it cannot keep.
class PlanPreview {
public:
  /// The action that was taken at a step. Both are flat.
  struct Decision {
    int step = -1;
    std::vector<double> state;
    std::vector<double> action;
  };

  /// To be called when the search has another task.
  void forget_task() { player_.reset(); }
  /// The decision, and then the search's best plan.
  ExpectedPlan expect(const PlanSearch& plans, const Decision& decision);
  /// After each decision: whether its plan breaks an invariant. It warns of those that are not yet `named`.
  /// Under noise, where that can last, it looks at the first, second, fourth and so on of a run.
  bool warn_if_broken(const PlanSearch& plans, const Decision& decision, std::set<int>& named);

private:
  struct Player {
    explicit Player(const Task& task) : preview(task.model(), task.dynamics()), executor(task, 0) {}

    Preview preview;
    Executor executor;
  };

  std::unique_ptr<Player> player_;
  std::uint64_t broken_decisions_ = 0;
};

} // namespace gradplan
