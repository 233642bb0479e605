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
  /// After each decision. While they keep the invariants it does nothing. In a run of those that do not, it
  /// looks at the first, second, fourth and so on, and names each invariant once.
  void warn_if_broken(const PlanSearch& plans, const Decision& decision);

private:
  struct Player {
    explicit Player(const Task& task) : preview(task.model(), task.dynamics()), executor(task, 0) {}

    Preview preview;
    Executor executor;
  };

  std::unique_ptr<Player> player_;
  std::uint64_t broken_decisions_ = 0;
  std::set<int> named_;
};

} // namespace gradplan
