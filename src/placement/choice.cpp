#include "placement/choice.hpp"

#include <algorithm>

namespace gradplan {
namespace {

/// Seconds for a mean epoch, with its share of a round. Never zero, since limits are divided by it.
double pace(const Workload& workload, const Cost& cost) {
  return std::max(workload.horizon_share * (cost.epoch + cost.round / workload.round_epochs), 1e-9);
}

} // namespace

std::vector<double> expected_seconds(const Workload& workload, std::span<const Candidate> candidates) {
  const double fitting = workload.seconds / pace(workload, candidates.front().cost);
  const double epochs = workload.decisions * std::min(workload.epochs, fitting);
  std::vector<double> seconds(candidates.size());
  std::ranges::transform(candidates, seconds.begin(), [&](const Candidate& candidate) {
    return candidate.setup_seconds + epochs * pace(workload, candidate.cost);
  });
  return seconds;
}

const Candidate& quickest(const Workload& workload, std::span<const Candidate> candidates) {
  const std::vector<double> seconds = expected_seconds(workload, candidates);
  return candidates[std::ranges::min_element(seconds) - seconds.begin()];
}

} // namespace gradplan
