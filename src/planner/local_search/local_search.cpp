#include "planner/local_search/local_search.hpp"

#include "core/trace_range.hpp"

#include <algorithm>
#include <utility>

namespace gradplan {

void LocalSearch::reserve(const RoundShape& round) {
  if (!moves_ && round.move_batches > 0) {
    search_.evaluator.reserve(round.move_plans, round.move_samples);
    steps_ = HostNumbers(search_.task.slots().size() * search_.setup.look_ahead);
    moves_.emplace(search_.task, search_.evaluator, round.move_plans, search_.state.random);
  }
}

void LocalSearch::try_due_moves(Pacer& pacer) {
  const TraceRange range("local moves");
  SearchState& state = search_.state;
  Incumbent& incumbent = search_.incumbent;
  const RoundShape round = pacer.round();
  state.due_batches += state.move_share * round.move_batches;
  if (round.move_batches == 0 || state.due_batches < kLocalSearch.least_batches || pacer.is_over() ||
      !pacer.has_spare_time()) {
    return;
  }
  reserve(round);
  const int horizon = search_.start.horizon;
  const EvaluationRequest request{
      .start = search_.start, .samples = round.move_samples, .noise = state.noise};
  moves_->start(incumbent.policy(horizon), request);
  for (int batches = static_cast<int>(std::exchange(state.due_batches, 0));
       batches > 0 && pacer.has_spare_time(); --batches) {
    moves_->try_moves(request, population_.trainer(), population_.size());
  }
  const double gain_of_others = incumbent.take_gain();
  if (const auto best = steps_.all().first(incumbent.policy(horizon).size()); moves_->take_best(best)) {
    incumbent.add_challenger(best);
    search_.compare(pacer, "local-search");
    population_.adopt(incumbent.policy(horizon));
  }
  const bool gains_more = incumbent.take_gain() > gain_of_others * state.move_share;
  state.move_share *= gains_more ? kLocalSearch.growth : (gain_of_others > 0 ? kLocalSearch.decay : 1);
  state.move_share = std::clamp(
      state.move_share, search_.setup.stochastic ? kLocalSearch.least_noisy_share : kLocalSearch.least_share,
      kLocalSearch.most_share);
}

} // namespace gradplan
