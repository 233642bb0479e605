#include "planner/agents/plan_preview.hpp"

#include "compiler/programs/episode.hpp"

#include <bit>

namespace gradplan {

ExpectedPlan PlanPreview::expect(const PlanSearch& plans, const Decision& decision) {
  const Search& search = plans.search();
  const int first = search.state.step;
  if (decision.step < first) {
    refuse_preview();
  }
  if (!player_) {
    player_ = std::make_unique<Player>(search.task);
  }
  std::vector<double> parameters(search.task.slots().size());
  const Actor actor = [&](int step, std::span<const double> state) -> std::span<const double> {
    if (step == decision.step) {
      return decision.action;
    }
    const std::vector<double> encoded = encode_start(search.task.dynamics(), state, step);
    std::ranges::copy(plans.steps().subspan((step - first) * parameters.size(), parameters.size()),
                      parameters.begin());
    if (const Solution* solution = plans.solution()) {
      solution->feedback.apply(step - first, encoded, parameters);
    }
    return player_->executor.act(encoded, parameters, step);
  };
  return player_->preview.play(decision.step, later_step(first, search.start.horizon), decision.state, actor);
}

bool PlanPreview::warn_if_broken(const PlanSearch& plans, const Decision& decision, std::set<int>& named) {
  const Search& search = plans.search();
  const Score& score = plans.solution() != nullptr ? plans.solution()->score : search.incumbent.score();
  // The plan says nothing of a policy that acts in its place.
  if (score.is_feasible() || plans.policy_method() != nullptr || !search.task.keeps_invariants() ||
      search.task.dynamics().invariants.empty()) {
    broken_decisions_ = 0;
  } else if (std::has_single_bit(++broken_decisions_) || !search.setup.stochastic) {
    const ExpectedPlan plan = expect(plans, decision);
    const std::vector<int>& broken = player_->preview.broken();
    for (std::size_t i = 0; i < broken.size(); ++i) {
      if (named.insert(broken[i]).second) {
        search.setup.warn(plan.broken[i]);
      }
    }
  }
  return broken_decisions_ > 0;
}

} // namespace gradplan
