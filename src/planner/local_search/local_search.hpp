#pragma once

#include "planner/local_search/local_moves.hpp"
#include "planner/population/plan_population.hpp"

namespace gradplan {

/// Improves the incumbent plan without gradients, on the exact model: for flat rewards, and for relaxations
/// that mislead. Its share of the effort follows what it gains, next to training.
class LocalSearch final : public Method {
public:
  LocalSearch(Search& search, PlanPopulation& population) : search_(search), population_(population) {}

  void reserve(const RoundShape& round) override;
  void improve(Pacer& pacer) override {
    search_.in_part(&RoundProfile::local_move_seconds, [&] { try_due_moves(pacer); });
  }

private:
  void try_due_moves(Pacer& pacer);

  Search& search_;
  PlanPopulation& population_;
  std::optional<LocalMoves> moves_;
  HostNumbers steps_;
};

} // namespace gradplan
