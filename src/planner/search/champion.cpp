#include "planner/search/champion.hpp"

#include "planner/search/plan_steps.hpp"

#include <algorithm>
#include <cmath>

namespace gradplan {
namespace {

constexpr double kLeastGain = 2e-5;

} // namespace

Champion::Champion(const Task& task, const Setup& setup, Judge& judge)
    : task_(task), judge_(judge), width_(task.slots().size()), steps_(width_ * setup.look_ahead),
      rest_(width_),
      ring_(judge.rollouts().backend(), kContestants, kernel::kPlanHeader + std::ssize(steps_)) {
  if (!task.is_stochastic() && !setup.is_online()) {
    replay_.emplace(task);
    rival_.resize(steps_.size());
  }
  fill_no_op(task, rest_);
  reset();
}

void Champion::reset() {
  fill_no_op(task_, steps_);
  forget_scores();
}

void Champion::adopt(std::span<const double> steps) {
  std::ranges::copy(steps, steps_.begin());
  forget_scores();
}

void Champion::shift(int horizon) {
  std::shift_left(steps_.begin(), steps_.begin() + static_cast<std::ptrdiff_t>(width_ * horizon),
                  static_cast<std::ptrdiff_t>(width_));
}

void Champion::forget_scores() {
  score_ = milestone_ = {};
  replayed_.reset();
}

void Champion::challenge(std::span<const double> steps) {
  ring_.write(entrants_++, kernel::kPlanHeader, steps);
}

bool Champion::confirm(const Outlook& outlook, int entrant, const Score& claimed, Verdict& verdict) {
  constexpr double kLargestDrift = 0.01;
  if (!replayed_) {
    replayed_ = replay_->score(outlook, steps_);
  }
  ring_.read(entrant, kernel::kPlanHeader, rival_);
  const Score replayed = replay_->score(outlook, rival_);
  if (replayed_->beats(replayed)) {
    verdict.fluke = claimed.value - replayed.value > kLargestDrift * std::abs(claimed.value);
    return false;
  }
  replayed_ = replayed;
  return true;
}

void Champion::rest_at_end(const Outlook& outlook, int samples) {
  const std::span<double> own = std::span(steps_).first(width_ * outlook.horizon);
  ring_.write(0, kernel::kPlanHeader, own);
  ring_.write(1, kernel::kPlanHeader, own);
  ring_.write(1, kernel::kPlanHeader + std::ssize(own) - std::ssize(rest_), rest_);
  const std::span<const Score> scores = judge_.score(outlook, ring_, 2, static_cast<int>(width_), samples);
  Verdict ignored;
  if (!scores[0].beats(scores[1]) && !scores[1].beats(scores[0]) &&
      (!replay_ || confirm(outlook, 1, scores[1], ignored))) {
    std::ranges::copy(rest_, own.last(width_).begin());
  }
}

Champion::Verdict Champion::contest(const Outlook& outlook, int samples) {
  const std::span<double> own = std::span(steps_).first(width_ * outlook.horizon);
  ring_.write(0, kernel::kPlanHeader, own);
  judge_.redraw();
  const std::span<const Score> scores =
      judge_.score(outlook, ring_, entrants_, static_cast<int>(width_), samples);
  entrants_ = 1;
  Verdict verdict;
  auto winner = std::ranges::min_element(scores, &Score::beats);
  if (replay_ && winner != scores.begin() &&
      !confirm(outlook, static_cast<int>(winner - scores.begin()), *winner, verdict)) {
    winner = scores.begin();
  }
  score_ = *winner;
  if (winner != scores.begin()) {
    ring_.read(static_cast<int>(winner - scores.begin()), kernel::kPlanHeader, own);
  }
  Score doubted = score_;
  doubted.value -= kLeastGain * std::abs(score_.value) + 3 * score_.spread / std::sqrt(samples);
  doubted.illegal *= 1.05;
  doubted.broken *= 1.05;
  verdict.milestone = doubted.beats(milestone_);
  milestone_ = verdict.milestone ? score_ : milestone_;
  const double margin = score_.value - scores[0].value - score_.spread / std::sqrt(samples);
  verdict.gain = scores[0].is_number() ? std::max(margin, 0.0) : 0;
  return verdict;
}

} // namespace gradplan
