#pragma once

#include "planner/population/plan_population.hpp"

namespace gradplan {

/// Hindsight optimisation: a plan for each noise scenario, all with the same first step. The first
/// scenario's plan is the incumbent.
class Hindsight final : public Method {
public:
  Hindsight(Search& search, PlanPopulation& scenarios) : search_(search), scenarios_(scenarios) {}

  void begin(Pacer& pacer) override { scenarios_.begin(pacer); }

  void improve(Pacer& pacer) override {
    search_.in_part(&RoundProfile::training_seconds, [&] { scenarios_.train(pacer); });
    if (search_.setup.options.on_progress) {
      finish();
      search_.incumbent.compare(
          {.start = search_.start, .samples = kHindsight.samples, .noise = ++search_.state.noise});
    }
  }

  void finish() override { search_.incumbent.set(scenarios_.policy(0)); }

private:
  Search& search_;
  PlanPopulation& scenarios_;
};

} // namespace gradplan
