#include "placement/round_timing.hpp"

namespace gradplan {

const Start& RoundTiming::start(int horizon) {
  start_.horizon = horizon;
  return start_;
}

double RoundTiming::evaluation_seconds(const Timer& timer) {
  if (!round_.evaluates()) {
    return 0;
  }
  const TrainingJob& job = trainer_.job();
  ParameterStore candidates = evaluator_.make_store(round_.challengers + 1);
  return timer([&](int horizon) {
    // Training for one step, or for no epoch of a network's, is enough to make the host's copies stale.
    trainer_.train({start(1), job.members, 0, job.network ? 0 : 1});
    trainer_.evaluate(evaluator_, {start(horizon), job.members, round_.evaluation_samples});
    candidates[ParameterStore::Parameters].set(
        0, 0,
        members_stay() ? 0 : trainer_.parameters().get(0, 0) + trainer_.settings().get(0, kernel::Faulted));
    evaluator_.score(candidates, {start(horizon), round_.challengers + 1, round_.comparison_samples});
    if (round_.selects && !members_stay()) {
      trainer_.copy(0, job.members - 1, job.network ? INT64_MAX : job.slot_of(horizon));
    }
  });
}

double RoundTiming::local_move_seconds(const Timer& timer) {
  if (round_.move_batches == 0) {
    return 0;
  }
  ParameterStore plans = evaluator_.make_store(round_.move_plans);
  return timer([&](int horizon) {
    if (!members_stay()) {
      plans[ParameterStore::Parameters].set(0, 0, 0);
    }
    evaluator_.score(plans, {start(horizon), round_.move_plans, round_.move_samples});
  });
}

double RoundTiming::round_seconds(const Timer& timer) {
  return evaluation_seconds(timer) + round_.move_batches * local_move_seconds(timer);
}

void RoundTiming::warm_up() {
  trainer_.train({start(1), trainer_.job().members, 0, 1});
  ParameterStore one = evaluator_.make_store(1);
  evaluator_.score(one, {start(1)});
}

} // namespace gradplan
