#include "planner/solvers/solutions.hpp"

#include <algorithm>

namespace gradplan {
namespace {

void shift_rows(std::vector<double>& values, std::size_t width, int horizon) {
  const std::span<double> rows = std::span(values).first(width * horizon);
  std::shift_left(rows.begin(), rows.end(), static_cast<std::ptrdiff_t>(width));
}

Score raised(Score score, double share) {
  score.value += share * std::abs(score.value);
  return score;
}

} // namespace

bool is_worthwhile(const Score& score, const Score& before) {
  Score bar = raised(before, kSolvers.worthwhile);
  bar.illegal /= kIncumbent.constraint_gain;
  bar.broken /= kIncumbent.constraint_gain;
  return score.is_number() && (!before.is_number() || score.beats(bar));
}

PlanPlayer& Solutions::player() {
  return player_ ? *player_ : player_.emplace(search_.task);
}

void Solutions::reserve(const Solution& shape) {
  player();
  if (!has_best_) {
    best_ = shape;
  }
}

Score Solutions::score(std::span<const double> steps, const Feedback& feedback) {
  return samples_ != nullptr ? samples_->score(steps, feedback)
                             : player().play(search_.start, steps, feedback);
}

void Solutions::score_best() {
  if (has_best_ && !std::exchange(is_scored_, true)) {
    best_.score = score(best_.steps, best_.feedback);
  }
}

bool Solutions::offer(Solution& candidate) {
  score_best();
  candidate.score = score(candidate.steps, candidate.feedback);
  // Of two that are as good, the one that is known to be optimal says more.
  const bool says_more = candidate.residual && (!best_.residual || (candidate.is_global && !best_.is_global));
  if (!candidate.score.is_number() ||
      (has_best_ && !raised(candidate.score, says_more ? kSolvers.tie : 0).beats(best_.score) &&
       !(says_more && !best_.score.beats(candidate.score)))) {
    return false;
  }
  best_ = candidate;
  has_best_ = is_scored_ = true;
  if (!search_.setup.stochastic && !search_.incumbent.executed_score().beats(best_.score)) {
    search_.solved_value = best_.score.value;
    wins_ = true;
  }
  return true;
}

void Solutions::set(const Solution& solution) {
  best_ = solution;
  has_best_ = wins_ = true;
  is_scored_ = false;
}

void Solutions::clear() {
  has_best_ = wins_ = false;
  samples_ = nullptr;
  search_.solved_value.reset();
}

void Solutions::shift(int horizon) {
  if (has_best_) {
    shift_rows(best_.steps, search_.task.slots().size(), horizon);
    shift_rows(best_.feedback.expected, best_.feedback.states.size(), horizon);
    shift_rows(best_.feedback.gains, best_.feedback.links.size(), horizon);
  }
}

void Solutions::forget_scores() {
  is_scored_ = best_.is_global = false;
  best_.residual.reset();
  samples_ = nullptr;
  search_.solved_value.reset();
}

void Solutions::concede() {
  wins_ = false;
  search_.solved_value.reset();
}

bool Solutions::may_be_beaten() const {
  const Score claimed = search_.incumbent.executed_score();
  return claimed.is_number() &&
         (!has_best_ || !best_.score.is_feasible() ||
          (claimed.is_feasible() && claimed.value > raised(best_.score, kSolvers.kernel_error).value));
}

Score Solutions::compare_with_incumbent() {
  Score rival = search_.incumbent.executed_score();
  if (!has_best_) {
    return rival;
  }
  score_best();
  if (search_.setup.stochastic && samples_ == nullptr) {
    // Offline, no round has run since the solution was set. A decision has no use for feedback.
    wins_ = wins_ && !search_.setup.is_online();
    search_.solved_value.reset();
    return rival;
  }
  const bool is_clear = samples_ == nullptr && best_.score.is_feasible() && rival.is_number() &&
                        raised(rival, kIncumbent.largest_drift).value < best_.score.value;
  rival = is_clear ? rival : score(search_.incumbent.policy(search_.start.horizon), Feedback());
  wins_ = is_clear || !rival.beats(raised(best_.score, kSolvers.tie));
  search_.solved_value = wins_ ? std::optional(best_.score.value) : std::nullopt;
  return wins_ ? best_.score : rival;
}

} // namespace gradplan
