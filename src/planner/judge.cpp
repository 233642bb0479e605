#include "planner/judge.hpp"

#include "planner/score_returns.hpp"

namespace gradplan {

bool Score::beats(const Score& other) const {
  if (illegal != other.illegal) {
    return illegal < other.illegal;
  }
  return broken != other.broken ? broken < other.broken : value > other.value;
}

Judge::Judge(const Task& task, const Backend& backend, const Objective& objective, unsigned seed,
             int rollouts)
    : rollouts_(backend, task.judging(), static_cast<int>(task.slots().size()), rollouts),
      objective_(objective), seed_(seed) {}

void Judge::reserve(int count, int samples) {
  rollouts_.reserve(count, samples);
  scores_.reserve(count);
  returns_.reserve(samples);
}

std::span<const Score> Judge::score(const Outlook& outlook, const TiledArray& plans, int count,
                                    int step_slots, int samples) {
  rollouts_.run(
      {outlook.state, &plans, count, step_slots, samples, outlook.horizon, outlook.discount, seed_, epoch_});
  scores_.resize(count);
  for (int plan = 0; plan < count; ++plan) {
    scores_[plan] = summarize(plan, samples);
  }
  return scores_;
}

Score Judge::summarize(int plan, int samples) {
  double illegal = 0;
  double broken = 0;
  returns_.resize(samples);
  for (int sample = 0; sample < samples; ++sample) {
    returns_[sample] = rollouts_.total(plan, sample, kernel::Reward);
    illegal += rollouts_.total(plan, sample, kernel::Illegal) / samples;
    broken += rollouts_.total(plan, sample, kernel::Broken) / samples;
  }
  return score_returns(returns_, illegal, broken, objective_);
}

} // namespace gradplan
