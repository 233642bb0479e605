#include "planner/agents/look_ahead.hpp"

#include "support/planning.hpp"
#include "support/searches.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

constexpr int kHorizon = 40;

/// The look-ahead that follows from a plan which always works.
int chosen(const std::string& reward, const PlanOptions& options = cpu_options(Mode::Online)) {
  const Model model = model_of(R"(
    pvariables { done : {state-fluent, int, default = 0}; work : {action-fluent, bool, default = false}; };
    cpfs { done' = done + (work ^ Bernoulli(0.8)); };
    reward = )" + reward + ";",
                               "horizon = " + std::to_string(kHorizon) + ";");
  TestSearch test(model, options);
  test.search.incumbent.set(std::vector<double>(kHorizon, 1));
  return LookAhead(test.search).choose();
}

} // namespace

TEST_CASE("The look-ahead is short where work pays at once, and whole where it pays at the end",
          "[planner]") {
  CHECK(chosen("done' - done") == 10);
  CHECK(chosen("10 * (done >= 20) - work") == kHorizon);
}

TEST_CASE("Fixed epochs look ahead over all the remaining steps", "[planner]") {
  CHECK(chosen("done' - done", cpu_options(Mode::Online, 10)) == kHorizon);
}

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
