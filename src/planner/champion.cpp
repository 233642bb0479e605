#include "planner/champion.hpp"

#include <algorithm>
#include <cmath>

namespace gradplan {
namespace {

constexpr double kLeastGain = 2e-5;

} // namespace

Champion::Champion(const Task& task, Judge& judge, int horizon)
    : task_(task), judge_(judge), width_(task.slots().size()), steps_(width_ * horizon),
      ring_(judge.rollouts().backend(), kContestants, kernel::kPlanHeader + std::ssize(steps_)) {
  reset();
}

void Champion::reset() {
  for (std::size_t at = 0; at < steps_.size(); ++at) {
    steps_[at] = task_.slots()[at % width_].usual;
  }
  score_ = milestone_ = {};
}

void Champion::shift(int horizon) {
  std::shift_left(steps_.begin(), steps_.begin() + static_cast<std::ptrdiff_t>(width_ * horizon),
                  static_cast<std::ptrdiff_t>(width_));
  score_ = milestone_ = {};
}

void Champion::challenge(std::span<const double> steps) {
  ring_.write(entrants_++, kernel::kPlanHeader, steps);
}

Champion::Verdict Champion::contest(const Outlook& outlook, int samples) {
  const std::span<double> own = std::span(steps_).first(width_ * outlook.horizon);
  ring_.write(0, kernel::kPlanHeader, own);
  judge_.redraw();
  const std::span<const Score> scores =
      judge_.score(outlook, ring_, entrants_, static_cast<int>(width_), samples);
  entrants_ = 1;
  const auto winner = std::ranges::min_element(scores, &Score::beats);
  score_ = *winner;
  if (winner != scores.begin()) {
    ring_.read(static_cast<int>(winner - scores.begin()), kernel::kPlanHeader, own);
  }
  Score doubted = score_;
  doubted.value -= kLeastGain * std::abs(score_.value) + 3 * score_.spread / std::sqrt(samples);
  doubted.illegal *= 1.05;
  doubted.broken *= 1.05;
  const bool gained = doubted.beats(milestone_);
  milestone_ = gained ? score_ : milestone_;
  const double margin = score_.value - scores[0].value - score_.spread / std::sqrt(samples);
  return {scores[0].is_number() ? std::max(margin, 0.0) : 0, gained};
}

} // namespace gradplan
