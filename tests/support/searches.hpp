#pragma once

#include "planner/population/plan_population.hpp"
#include "planner/population/training_jobs.hpp"
#include "planner/search/plan_steps.hpp"
#include "support/clocks.hpp"
#include "support/models.hpp"

namespace gradplan::testing {

/// The best plan sets `u` to 1 at each of three steps, and returns 0. The no-op returns -3.
inline Model bowl(const std::string& noise = "0") {
  return model_of(R"(
    pvariables { x : {state-fluent, real, default = 0}; u : {action-fluent, real, default = 0}; };
    cpfs { x' = u; };
    action-preconditions { u >= -2; u <= 2; };
    reward = -pow[x' - 1, 2] + )" +
                      noise + ";",
                  "horizon = 3;");
}

/// A search for plans on the reference device, with a fake clock and no methods yet.
struct TestSearch {
  explicit TestSearch(const Model& model, const PlanOptions& options = {})
      : task(checked_model(model), true), setup(task, options),
        kernels(Kernels::make({Backend::open(DeviceKind::Reference, {})}, plan_job(task, setup))),
        search(task, setup, context, *kernels.evaluator) {
    kernels.load();
    std::vector<double> no_op(task.slots().size() * setup.look_ahead);
    fill_no_op(task, no_op);
    search.incumbent.set(no_op);
    population.emplace(search, std::move(kernels.trainer)).reset();
  }

  [[nodiscard]] std::vector<double> plan(int member) {
    const std::span<const double> steps = population->policy(member);
    return {steps.begin(), steps.end()};
  }
  [[nodiscard]] std::vector<double> best() const {
    const std::span<const double> steps = search.incumbent.policy(search.start.horizon);
    return {steps.begin(), steps.end()};
  }

  std::atomic<bool> cancelled = false;
  FakeClock clock;
  PlannerContext context{cancelled, open_backend, clock};
  Task task;
  Setup setup;
  Kernels kernels;
  Search search;
  std::optional<PlanPopulation> population;
};

} // namespace gradplan::testing
