#include "planner/search/look_ahead.hpp"

#include "compiler/programs/episode.hpp"
#include "support/models.hpp"
#include "support/planning.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

constexpr int kHorizon = 40;

/// The look-ahead that follows from a plan which always works.
int chosen(const std::string& reward, PlanOptions options = cpu_options(Mode::Online)) {
  const Model model = model_of(R"(
    pvariables { done : {state-fluent, int, default = 0}; work : {action-fluent, bool, default = false}; };
    cpfs { done' = done + (work ^ Bernoulli(0.8)); };
    reward = )" + reward + ";",
                               "horizon = " + std::to_string(kHorizon) + ";");
  const Task task(checked_model(model), true);
  const Setup setup(task, std::move(options));
  Judge judge(task, Backend::open(DeviceKind::Reference, {}), {}, 1, 1);
  Outlook outlook{encode_start(task.dynamics(), model.initial_state()), kHorizon, 1};
  return LookAhead(task, setup, judge).choose(outlook, std::vector<double>(kHorizon, 1));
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

} // namespace gradplan::testing
