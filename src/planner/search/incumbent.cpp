#include "planner/search/incumbent.hpp"

#include "planner/search/constants.hpp"

#include <algorithm>
#include <cmath>

namespace gradplan {

Incumbent::Incumbent(Evaluator& evaluator, int most_challengers, std::optional<Replay> replay)
    : evaluator_(evaluator), candidates_(evaluator.make_store(most_challengers + 1)),
      policy_(candidates_.policy_size()), replay_(std::move(replay)),
      challenger_(replay_ ? candidates_.policy_size() : 0) {}

void Incumbent::set(std::span<const double> policy, const Score& score) {
  std::ranges::copy(policy, overwrite().begin());
  score_ = score;
}

std::span<double> Incumbent::overwrite() {
  forget_scores();
  written_ = 0;
  return policy_.all();
}

void Incumbent::shift(int horizon) {
  written_ = 0;
  const std::span<double> steps = policy_.all().first(size(horizon));
  std::shift_left(steps.begin(), steps.end(), candidates_.step_slots);
}

void Incumbent::forget_scores() {
  score_ = at_clear_gain_ = {};
  replayed_.reset();
}

void Incumbent::add_challenger(std::span<const double> policy) {
  candidates_.write(++challengers_, policy);
}

std::span<const Score> Incumbent::score_candidates(EvaluationRequest& request) {
  if (const std::span<const double> own = policy(request.start.horizon); own.size() > written_) {
    candidates_.write(0, own);
    written_ = own.size();
  }
  request.count = std::exchange(challengers_, 0) + 1;
  return evaluator_.score(candidates_, request);
}

bool Incumbent::confirm(const Start& start, int row, const Score& claimed, Comparison& comparison) {
  if (!replay_) {
    return true;
  }
  if (!replayed_) {
    replayed_ = replay_->score(start, policy_.all());
  }
  candidates_.read(row, challenger_.all());
  const Score replayed = replay_->score(start, challenger_.all());
  if (replayed_->beats(replayed)) {
    comparison.overfitted =
        claimed.value - replayed.value > kIncumbent.largest_drift * std::abs(claimed.value);
    return false;
  }
  replayed_ = replayed;
  return true;
}

Incumbent::Comparison Incumbent::compare(EvaluationRequest request) {
  const std::span<const Score> scores = score_candidates(request);
  Comparison result;
  const int best = static_cast<int>(std::ranges::min_element(scores, &Score::beats) - scores.begin());
  if (best > 0 && confirm(request.start, best, scores[best], result)) {
    result.winner = best - 1;
    candidates_.read(best, policy_.all().first(size(request.start.horizon)));
    written_ = 0;
  }
  score_ = scores[result.winner + 1];
  result.lead = score_.value - scores[0].value;
  const double error = score_.spread / std::sqrt(request.samples);
  gain_ += scores[0].is_number() ? std::max(result.lead - error, 0.0) : 0;

  Score pessimistic = score_;
  pessimistic.value -= kIncumbent.least_gain * std::abs(score_.value) + kIncumbent.standard_errors * error;
  pessimistic.illegal *= kIncumbent.constraint_gain;
  pessimistic.broken *= kIncumbent.constraint_gain;
  result.is_clear_gain = pessimistic.beats(at_clear_gain_);
  at_clear_gain_ = result.is_clear_gain ? score_ : at_clear_gain_;
  return result;
}

bool Incumbent::loses_to(std::span<const double> policy, EvaluationRequest request) {
  if (replay_) {
    return replay_->score(request.start, policy).beats(replay_->score(request.start, policy_.all()));
  }
  add_challenger(policy);
  const std::span<const Score> scores = score_candidates(request);
  return scores[1].beats(scores[0]);
}

void Incumbent::end_with_if_equal(std::span<const double> step, EvaluationRequest request) {
  const std::size_t last = size(request.start.horizon - 1);
  write_challenger([&](TiledArray& plans, int row) {
    plans.write(row, candidates_.header, policy_.all().first(last));
    plans.write(row, candidates_.header + static_cast<std::int64_t>(last), step);
  });
  const std::span<const Score> scores = score_candidates(request);
  Comparison ignored;
  if (!scores[0].beats(scores[1]) && !scores[1].beats(scores[0]) &&
      confirm(request.start, 1, scores[1], ignored)) {
    std::ranges::copy(step, policy_.all().subspan(last).begin());
    written_ = 0;
  }
}

} // namespace gradplan
