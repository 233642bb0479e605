#pragma once

#include "planner/search/judge.hpp"
#include "runtime/shards/fleet.hpp"

namespace gradplan {

/// The judges that follow a leading one. Each scores some of a large batch of plans.
class JudgeSquad {
public:
  /// Fewer plans are judged sooner than they are sent.
  static constexpr int kLeastPlans = 64;

  /// The followers are made as the leader was.
  JudgeSquad(const std::shared_ptr<Fleet>& fleet, const JudgeJob& job);

  /// Has the followers compile, if they have not.
  void load();
  /// Fills in the scores of all the request's plans. `own_part` is told how many of the first are its own.
  void score(const RolloutRequest& request, std::span<Score> scores,
             const std::function<void(int)>& own_part);

private:
  std::shared_ptr<Fleet> fleet_;
  JudgeJob job_;
  Squad squad_;
  bool is_loaded_ = false;
};

std::unique_ptr<Worker> make_judge_worker(FleetMember& member);

} // namespace gradplan
