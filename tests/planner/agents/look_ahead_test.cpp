#include "planner/agents/look_ahead.hpp"

#include "support/planning.hpp"
#include "support/searches.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {

TEST_CASE("A decision looks no further than its time affords some epochs for", "[planner]") {
  const Task task(checked_model(bowl()), true);
  PlanOptions options{.mode = Mode::Online, .horizon = 100, .plans = 10};
  const Costs costs{.epoch = 1e-5};
  CHECK(affordable_horizon(Setup(task, options), {.seconds = 0.102}, costs) == 25);
  CHECK(affordable_horizon(Setup(task, options), {.seconds = 1e-3}, costs) == 2);
  CHECK(affordable_horizon(Setup(task, options), {.seconds = 1e-4}, costs) == 1);
  CHECK(affordable_horizon(Setup(task, options), {.seconds = 10}, costs) == 100);
  options.look_ahead = 60;
  CHECK(affordable_horizon(Setup(task, options), {.seconds = 0.102}, costs) == 60);
}

} // namespace gradplan::testing
