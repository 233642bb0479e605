#include "planner/judge.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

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
  Score score{0, 0, 0};
  returns_.resize(samples);
  for (int sample = 0; sample < samples; ++sample) {
    returns_[sample] = rollouts_.total(plan, sample, kernel::Reward);
    score.illegal += rollouts_.total(plan, sample, kernel::Illegal) / samples;
    score.broken += rollouts_.total(plan, sample, kernel::Broken) / samples;
  }
  const auto mean_of = [&](int count, auto term) {
    return std::transform_reduce(returns_.begin(), returns_.begin() + count, 0.0, std::plus(), term) / count;
  };
  const double mean = score.value = score.level = mean_of(samples, std::identity());
  if (!std::isfinite(mean + score.illegal + score.broken)) {
    return {};
  }
  const double variance = mean_of(samples, [&](double total) { return (total - mean) * (total - mean); });
  score.spread = std::sqrt(variance);
  const double parameter = objective_.parameter;
  if (objective_.kind == Objective::Kind::Cvar) {
    const int worst = std::clamp(static_cast<int>(std::ceil(parameter * samples)), 1, samples);
    std::ranges::nth_element(returns_, returns_.begin() + worst - 1);
    score.level = returns_[worst - 1];
    score.value = mean_of(worst, std::identity());
  } else if (objective_.kind == Objective::Kind::MeanVariance) {
    score.value = mean - parameter * variance;
  } else if (objective_.kind == Objective::Kind::Entropic) {
    const double extreme = parameter > 0 ? std::ranges::min(returns_) : std::ranges::max(returns_);
    const double moment =
        mean_of(samples, [&](double total) { return std::exp(-parameter * (total - extreme)); });
    score.value = score.level = extreme - std::log(moment) / parameter;
  }
  return score;
}

} // namespace gradplan
