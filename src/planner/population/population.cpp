#include "planner/population/population.hpp"

#include <algorithm>

namespace gradplan {

Population::Population(Search& search, std::unique_ptr<Trainer> trainer)
    : search_(search), setup_(search.setup), random_(search.state.random), trainer_(std::move(trainer)),
      size_(setup_.members) {}

void Population::train(Pacer& pacer) {
  SearchState& state = search_.state;
  const int horizon = search_.start.horizon;
  const double annealing = pacer.annealing();
  while (const int epochs = pacer.next_launch()) {
    const double seconds = search_.context.clock.seconds_of([&] {
      apply(annealing);
      trainer_->train({search_.start, size_, state.epoch, epochs, kernel::Cut::None, pooled_});
    });
    state.costs.epoch = seconds / epochs / size_ / horizon;
    // A scenario keeps its noise.
    state.epoch += setup_.is_hindsight() ? 0 : epochs;
    state.rollout_steps += std::int64_t{epochs} * size_ * setup_.samples * pooled_ * horizon;
    search_.report_if_due(pacer);
  }
}

Leader Population::leader() {
  const RoundShape& round = search_.last_round();
  // Noise that rounds, which count up, do not reach.
  const unsigned noise = ~search_.state.epoch;
  const std::span<const Score> scores =
      trainer_->evaluate(search_.evaluator, {search_.start, size_, round.evaluation_samples, noise});
  const int best = static_cast<int>(std::ranges::min_element(scores, &Score::beats) - scores.begin());
  return {best, search_.incumbent.loses_to(
                    policy(best),
                    {.start = search_.start, .samples = round.comparison_samples, .noise = noise - 1})};
}

void Population::set_reward_scale(const Score& score) {
  reward_scale_ =
      score.is_number() ? std::max(std::abs(score.value) / search_.start.horizon, kLeastRewardScale) : 1;
}

void PopulationSearch::improve(Pacer& pacer) {
  search_.in_part(&RoundProfile::training_seconds, [&] { population_.train(pacer); });
  const RoundShape round = pacer.round();
  const double before = pacer.seconds();
  const int evaluated = population_.size();
  std::span<const int> best;
  search_.in_part(&RoundProfile::evaluation_seconds,
                  [&] { best = population_.evaluate(round.evaluation_samples); });
  Incumbent::Comparison comparison;
  search_.in_part(&RoundProfile::comparison_seconds, [&] {
    for (const int member : best.first(std::min<std::size_t>(round.challengers, best.size()))) {
      population_.challenge(member);
    }
    comparison = search_.compare(pacer, "gradient");
  });
  search_.in_part(&RoundProfile::selection_seconds, [&] {
    population_.select({comparison, comparison.winner < 0 ? -1 : best[comparison.winner]}, pacer);
  });
  pacer.set_members(population_.size());
  search_.state.costs.evaluation =
      (pacer.seconds() - before) / search_.start.horizon / round.evaluated_rollouts(evaluated);
}

} // namespace gradplan
