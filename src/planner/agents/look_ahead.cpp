#include "planner/agents/look_ahead.hpp"

#include "planner/search/plan_steps.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gradplan {
namespace {

bool is_automatic(const Setup& setup, const Budget& budget) {
  return setup.is_online() && setup.options.look_ahead == 0 && !budget.epochs;
}

} // namespace

int affordable_horizon(const Setup& setup, const Budget& budget, const Costs& costs) {
  const double steps =
      budget.seconds.value_or(kInfinity) / kLookAhead.least_epochs / (costs.epoch * setup.members);
  if (!is_automatic(setup, budget) || !(steps < setup.look_ahead)) {
    return setup.look_ahead;
  }
  const double least_round =
      costs.epoch * setup.members +
      costs.evaluation * shape_round(setup, budget, 1).evaluated_rollouts(setup.members);
  const bool fits = kLookAhead.least_steps * least_round < *budget.seconds;
  return static_cast<int>(std::max(steps, fits ? kLookAhead.least_steps : 1));
}

LookAhead::LookAhead(Search& search) : search_(search) {
  const Setup& setup = search.setup;
  may_shorten_ = is_automatic(setup, setup.options.budget) && !setup.is_hindsight() &&
                 setup.look_ahead > kLookAhead.short_steps && setup.stochastic && setup.actions > 0 &&
                 setup.discrete;
  if (may_shorten_) {
    pair_ = search.evaluator.make_store(2);
    std::vector<double> no_op(pair_.policy_size());
    fill_no_op(search.task, no_op);
    pair_.write(1, no_op);
    search.evaluator.reserve(2, kLookAhead.samples);
  }
}

LookAhead::Gain LookAhead::measure(int horizon) {
  Start& start = search_.start;
  const int whole = std::exchange(start.horizon, horizon);
  const std::span<const Score> scores =
      search_.evaluator.score(pair_, {start, 2, kLookAhead.samples, search_.state.noise});
  start.horizon = whole;
  const double value = scores[0].value - scores[1].value;
  return {value, scores[0].spread, value > 2 * scores[0].spread / std::sqrt(kLookAhead.samples)};
}

int LookAhead::choose() {
  const Start& start = search_.start;
  if (!may_shorten_ || start.horizon <= kLookAhead.short_steps) {
    return start.horizon;
  }
  SearchState& state = search_.state;
  pair_.write(0, search_.incumbent.policy(start.horizon));
  const Gain early = measure(kLookAhead.short_steps);
  if (state.looks_short) {
    state.idle_decisions = early.value > 0 ? 0 : state.idle_decisions + 1;
    state.looks_short = state.idle_decisions < kLookAhead.most_idle_decisions;
  } else {
    const Gain whole = measure(start.horizon);
    const double share = 1.0 * kLookAhead.short_steps / start.horizon;
    const bool pays_early =
        early.is_clear && early.value >= kLookAhead.least_early_share * share * whole.value;
    // The return's spread grows with the root of the time if the chain mixes fast, and with the time if not.
    const double growth = whole.spread * std::sqrt(share);
    const bool mixes_fast =
        growth > kLookAhead.least_growth * early.spread && growth < kLookAhead.most_growth * early.spread;
    state.looks_short = pays_early || mixes_fast;
    state.idle_decisions = 0;
  }
  return state.looks_short ? kLookAhead.short_steps : start.horizon;
}

} // namespace gradplan
