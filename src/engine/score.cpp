#include "engine/score.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gradplan {

Score score_returns(std::span<double> returns, double illegal, double broken, const Objective& objective) {
  const int samples = static_cast<int>(returns.size());
  Score score{illegal, broken, 0};
  const auto mean_of = [&](int count, auto term) {
    return std::transform_reduce(returns.begin(), returns.begin() + count, 0.0, std::plus(), term) / count;
  };
  const double mean = score.value = score.level = mean_of(samples, std::identity());
  if (!std::isfinite(mean + score.illegal + score.broken)) {
    return {};
  }
  const double variance = mean_of(samples, [&](double total) { return (total - mean) * (total - mean); });
  score.spread = std::sqrt(variance);
  const double parameter = objective.parameter;
  if (objective.kind == Objective::Kind::Cvar) {
    const int worst = std::clamp(static_cast<int>(std::ceil(parameter * samples)), 1, samples);
    std::ranges::nth_element(returns, returns.begin() + worst - 1);
    score.level = returns[worst - 1];
    score.value = mean_of(worst, std::identity());
  } else if (objective.kind == Objective::Kind::MeanVariance) {
    score.value = mean - parameter * variance;
  } else if (objective.kind == Objective::Kind::Entropic) {
    const double extreme = parameter > 0 ? std::ranges::min(returns) : std::ranges::max(returns);
    const double moment =
        mean_of(samples, [&](double total) { return std::exp(-parameter * (total - extreme)); });
    score.value = score.level = extreme - std::log(moment) / parameter;
  }
  return score;
}

} // namespace gradplan
