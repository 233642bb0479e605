#include "planner/execution/shared_episodes.hpp"
#include "planner/search/judge_squad.hpp"
#include "runtime/shards/network_squad.hpp"
#include "runtime/shards/plan_squad.hpp"

#include <gradplan/error.hpp>

namespace gradplan {

std::unique_ptr<Worker> make_worker(Trade trade, FleetMember& member) {
  switch (trade) {
  case Trade::Plans: return make_plan_worker(member);
  case Trade::Judging: return make_judge_worker(member);
  case Trade::Networks: return make_network_worker(member);
  case Trade::Episodes: return make_episode_worker(member);
  }
  throw Error(Error::Kind::Internal, "a shard was given work of an unknown kind");
}

} // namespace gradplan
