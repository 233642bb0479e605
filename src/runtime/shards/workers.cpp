#include "runtime/shards/plan_squad.hpp"

#include <gradplan/error.hpp>

namespace gradplan {

std::unique_ptr<Worker> make_worker(Trade trade, FleetMember& member) {
  switch (trade) {
  case Trade::Plans: return make_plan_worker(member);
  }
  throw Error(Error::Kind::Internal, "a shard was given work of an unknown kind");
}

} // namespace gradplan
