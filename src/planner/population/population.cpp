#include "planner/population/population.hpp"

#include <algorithm>
#include <numeric>

namespace gradplan {

Population::Population(Search& search, std::unique_ptr<Trainer> trainer, int rows)
    : search_(search), setup_(search.setup), random_(search.state.random), trainer_(std::move(trainer)),
      size_(setup_.members), values_(rows), ranking_(size_) {
  std::iota(ranking_.begin(), ranking_.end(), 0);
}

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

void Population::rank(std::span<const Score> scores) {
  ranking_.resize(scores.size());
  std::iota(ranking_.begin(), ranking_.end(), 0);
  // A stable sort would allocate.
  std::ranges::sort(ranking_, [&](int a, int b) {
    return scores[a].beats(scores[b]) || (!scores[b].beats(scores[a]) && a < b);
  });
}

int Population::pick_parent(int winners) {
  return ranking_[random_.below(random_.below(winners) + 1)];
}

void Population::draw_exploration_bonus(int member, double most) {
  if (setup_.explores && random_.chance(kExploration.chance)) {
    values_[member][kernel::ExplorationBonus] = random_.log_between(1, most);
    values_[member][kernel::ExplorationSeed] = random_.uniform();
  }
}

void Population::set_reward_scale(const Score& score) {
  reward_scale_ =
      score.is_number() ? std::max(std::abs(score.value) / search_.start.horizon, kLeastRewardScale) : 1;
}

PopulationSearch::PopulationSearch(Search& search, Population& population)
    : search_(search), population_(population), scores_(population.size()), order_(population.size()) {}

Incumbent::Comparison PopulationSearch::challenge(int challengers, Pacer& pacer) {
  order_.resize(scores_.size());
  std::iota(order_.begin(), order_.end(), 0);
  std::partial_sort(order_.begin(), order_.begin() + challengers, order_.end(),
                    [&](int a, int b) { return scores_[a].beats(scores_[b]); });
  for (const int member : std::span(order_).first(challengers)) {
    population_.challenge(member);
  }
  return search_.compare(pacer, "gradient");
}

void PopulationSearch::improve(Pacer& pacer) {
  search_.in_part(&RoundProfile::training_seconds, [&] { population_.train(pacer); });
  const RoundShape round = pacer.round();
  const double before = pacer.seconds();
  search_.in_part(&RoundProfile::evaluation_seconds, [&] {
    const std::span<const Score> scores = population_.evaluate(round.evaluation_samples);
    scores_.assign(scores.begin(), scores.end());
  });
  Incumbent::Comparison comparison;
  search_.in_part(&RoundProfile::comparison_seconds,
                  [&] { comparison = challenge(round.challengers, pacer); });
  search_.in_part(&RoundProfile::selection_seconds, [&] {
    population_.select({scores_, comparison, comparison.winner < 0 ? -1 : order_[comparison.winner]}, pacer);
  });
  pacer.set_members(population_.size());
  search_.state.costs.evaluation = (pacer.seconds() - before) / search_.start.horizon /
                                   round.evaluated_rollouts(static_cast<int>(scores_.size()));
}

} // namespace gradplan
