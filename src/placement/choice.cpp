#include "placement/choice.hpp"

#include "core/map_to_vector.hpp"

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
  return map_to_vector(candidates, [&](const Candidate& candidate) {
    return candidate.setup_seconds + epochs * pace(workload, candidate.cost);
  });
}

const Candidate& quickest(const Workload& workload, std::span<const Candidate> candidates) {
  const std::vector<double> seconds = expected_seconds(workload, candidates);
  return candidates[std::ranges::min_element(seconds) - seconds.begin()];
}

} // namespace gradplan
