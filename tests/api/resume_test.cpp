#include "support/models.hpp"
#include "support/paths.hpp"
#include "support/planning.hpp"

#include <catch2/catch.hpp>

#include <cmath>

namespace gradplan::testing {
namespace {

using Catch::Contains;

Model resumed_boat() {
  return Model::load({example_file("navigation.rddl")});
}

/// Options that start from a good plan for the boat.
PlanOptions resuming(Mode mode, std::int64_t epochs) {
  static const auto start = [] {
    Planner planner(resumed_boat(), cpu_options());
    planner.improve({.epochs = 600, .seconds = {}});
    return std::make_shared<const Policy>(planner.policy());
  }();
  PlanOptions options = cpu_options(mode, epochs);
  options.start = start;
  return options;
}

Evaluation play_start() {
  return Policy(*resuming(Mode::Offline, 0).start).evaluate();
}

} // namespace

TEST_CASE("A planner's policy earns what the planner does", "[planner]") {
  Planner planner(resumed_boat(), cpu_options(Mode::Offline, 100));
  CHECK(planner.policy().evaluate().mean == Approx(-30 * std::hypot(10, 6)));
  const double earned = planner.evaluate().mean;
  CHECK(earned > -200);
  CHECK(planner.policy().evaluate().mean == earned);
  CHECK_THAT(error_from([] { return Planner(resumed_boat(), cpu_options(Mode::Online, 1)).policy(); },
                        Error::Kind::Usage),
             Contains("online"));
}

TEST_CASE("Training that resumes never ends below its start", "[planner]") {
  const double start = play_start().mean;
  CHECK(Planner(resumed_boat(), resuming(Mode::Offline, 0)).policy().evaluate().mean == start);
  PlanOptions options = resuming(Mode::Offline, GENERATE(0, 1, 40));
  options.plans = GENERATE(0, 1);
  // So large that every epoch does harm.
  options.learning_rate = 5;
  CHECK(plan_legally(resumed_boat(), options).mean >= start);
}

TEST_CASE("A start with another horizon is cut short, or goes on by doing nothing", "[planner]") {
  const std::vector<Step> start = play_start().trajectories[0].steps;
  PlanOptions options = resuming(Mode::Offline, 0);
  options.horizon = GENERATE(10, 40);
  const std::vector<Step> steps = plan_legally(resumed_boat(), options).trajectories[0].steps;
  REQUIRE(std::ssize(steps) == options.horizon);
  for (std::size_t step = 0; step < steps.size(); ++step) {
    CHECK(steps[step].action == (step < start.size() ? start[step].action : std::vector<double>{0, 0}));
  }
}

TEST_CASE("Online, a start seeds the first decision of each episode", "[planner]") {
  const Model model = resumed_boat();
  Planner planner(model, resuming(GENERATE(Mode::Online, Mode::Hindsight), 0));
  const double start = play_start().mean;
  CHECK(planner.evaluate().mean == Approx(start).epsilon(1e-5));
  CHECK(planner.evaluate().mean == Approx(start).epsilon(1e-5));
}

TEST_CASE("A start for other fluents is refused", "[planner]") {
  const Model other = Model::load({example_file("lqr.rddl")});
  CHECK_THAT(error_from([&] { return Planner(other, resuming(Mode::Offline, 1)); }, Error::Kind::Usage),
             Contains("other fluents"));
}

} // namespace gradplan::testing
