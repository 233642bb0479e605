#pragma once

#include "engine/host_step.hpp"
#include "planner/execution/episodes.hpp"

#include <gradplan/policy.hpp>

namespace gradplan {

/// Plays a policy ahead in the exact model, with each draw at the middle of its noise.
class Preview {
public:
  Preview(const CheckedModel& model, const Dynamics& dynamics);

  /// From a flat state at `step`, until `end`. The actor is given states. It stops early where an episode
  /// would end, or the actor finds no legal action.
  ExpectedPlan play(int step, int end, std::span<const double> state, const Actor& actor);
  /// The places of the invariants that the last play broke, in the order of its messages.
  [[nodiscard]] const std::vector<int>& broken() const { return broken_; }

private:
  const CheckedModel& model_;
  const Dynamics& dynamics_;
  HostStep exact_;
  std::vector<int> broken_;
};

/// So many steps after `step`, or the last that there can be.
inline int later_step(int step, int steps) {
  return step + std::min(steps, std::numeric_limits<int>::max() - step);
}

/// Throws the error for a preview that is asked for too soon.
[[noreturn]] void refuse_preview();
/// Whether two flat states are the same but for rounding to f32.
bool is_same_state(std::span<const double> one, std::span<const double> other);

} // namespace gradplan
