#pragma once

#include "runtime/shards/fleet.hpp"
#include "runtime/trainer.hpp"

#include <bitset>

namespace gradplan {

/// The trainers that follow a leading one. The leader has a row for every plan. Rows travel only when the
/// host asks for an array, and back before the next launch, so epochs in between exchange none.
class PlanSquad {
public:
  PlanSquad(const std::shared_ptr<Fleet>& fleet, Division division, const Program& step);

  /// Has the followers make and load their trainers while the leader loads its own.
  void load(Trainer& leader);
  void run(Trainer& leader, const Launch& launch);
  void clear();
  /// Brings one of the leader's arrays up to date for the host, which may then change it.
  void collect(Trainer& leader, Trainer::Part part);

private:
  Squad squad_;
  Division division_;
  Program step_;
  /// Which arrays the followers have changed, and which the host may have.
  std::bitset<Trainer::kParts> stale_;
  std::bitset<Trainer::kParts> touched_;
};

std::unique_ptr<Worker> make_plan_worker(FleetMember& member);

/// The seconds that each device of a fleet takes, alone, for the same few epochs of a job.
std::vector<double> time_plans(const std::shared_ptr<Fleet>& fleet, const Program& step,
                               const TrainingJob& job, std::span<const double> start);

} // namespace gradplan
