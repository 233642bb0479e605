#pragma once

#include "engine/timing.hpp"
#include "placement/job.hpp"

namespace gradplan {

/// Runs a trainer and an evaluator as a search would, to time them. Clear the trainer afterwards.
class RoundTiming {
public:
  RoundTiming(const PlacementJob& job, Trainer& trainer, Evaluator& evaluator)
      : round_(job.round), start_(job.start), trainer_(trainer), evaluator_(evaluator) {}

  /// Evaluation, comparison and selection once, with the transfers that they cause.
  [[nodiscard]] double evaluation_seconds(const Timer& timer);
  /// One batch.
  [[nodiscard]] double local_move_seconds(const Timer& timer);
  [[nodiscard]] double round_seconds(const Timer& timer);
  /// The least that makes a device allocate and launch what it will need, so that it fails now if at all.
  void warm_up();

private:
  const Start& start(int horizon);
  /// Whether selection and moves edit the members on the GPU, with no transfer.
  [[nodiscard]] bool members_stay() const {
    return evaluator_.round().is_on_gpu() && trainer_.rounds_on_device();
  }

  RoundShape round_;
  Start start_;
  Trainer& trainer_;
  Evaluator& evaluator_;
};

} // namespace gradplan
