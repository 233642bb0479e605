#include "core/files.hpp"
#include "support/planning.hpp"
#include "support/tracking.hpp"

#include <catch2/catch.hpp>

#include <array>

namespace gradplan::testing {

TEST_CASE("A decision shows the steps that it expects", "[expected]") {
  Planner planner(tracking(), cpu_options(GENERATE(Mode::Offline, Mode::Online)));
  CHECK_THAT(error_from([&] { return planner.expected_plan(); }, Error::Kind::Usage),
             Catch::Contains("until an action"));
  planner.act(0, std::array{0.0});
  const double action = planner.act(1, std::array{7.0})[0];
  const ExpectedPlan plan = planner.expected_plan();
  CHECK(plan.step == 1);
  REQUIRE(plan.trajectory.steps.size() == 3);
  CHECK(plan.trajectory.steps[0].state[0] == 7);
  CHECK(plan.trajectory.steps[0].action[0] == action);
  CHECK(plan.trajectory.steps[2].state[0] == Approx(3).margin(1e-3));
  CHECK(plan.trajectory.final_state[0] == Approx(0.5).margin(1e-3));
  CHECK(plan.status == Status::Converged);
  CHECK(plan.broken.empty());
}

TEST_CASE("A policy shows what it expects, without disturbing its episode", "[expected]") {
  Planner planner(tracking(), cpu_options());
  planner.improve({});
  Policy policy = planner.policy();
  const std::span<const double> action = policy.act(2, std::array{-2.0});
  const ExpectedPlan plan = policy.expected_plan();
  CHECK(action[0] == Approx(3).margin(1e-3));
  REQUIRE(plan.trajectory.steps.size() == 2);
  CHECK(plan.trajectory.steps[1].action[0] == Approx(0.5).margin(1e-3));
  CHECK(!plan.status);
}

TEST_CASE("A decision that cannot keep an invariant says which, once while that lasts", "[expected]") {
  PlanOptions options = cpu_options(Mode::Online, GENERATE(std::optional<std::int64_t>(), 200));
  options.receding = true;
  options.look_ahead = 3;
  std::vector<std::string> warnings;
  options.execution.on_warning = [&](const std::string& warning) { warnings.push_back(warning); };
  const std::vector<double> floors{-9, -9, -9, 6, -9, -9, -9, -9, 6, -9, -9};
  Planner planner(tracking(std::vector(11, 0.0)).with_series({{kFloor, floors}}), options);
  for (int step = 0; step < 7; ++step) {
    planner.act(step, std::array{0.0});
    CHECK(planner.expected_plan().broken.size() == (step == 3 || step == 4 ? 0 : 1));
  }
  REQUIRE(warnings.size() == 2);
  CHECK_THAT(warnings[0],
             Catch::Contains("does not keep this invariant at step 3") && Catch::Contains("x >= FLOOR"));
  CHECK_THAT(warnings[1], Catch::Contains("at step 8"));
}

TEST_CASE("An offline plan says when a state that it did not expect breaks an invariant", "[expected]") {
  PlanOptions options = cpu_options();
  std::string warnings;
  options.execution.on_warning = [&](const std::string& warning) { warnings += warning; };
  Planner planner(model_from(tracking_text("x + u")), options);
  planner.act(0, std::array{0.0});
  CHECK(warnings.empty());
  planner.act(1, std::array{-20.0});
  CHECK_THAT(warnings, Catch::Contains("action of step 1 does not keep") && Catch::Contains("x >= FLOOR"));
}

TEST_CASE("An offline plan knows the state that it was made for, in its file too", "[expected]") {
  PlanOptions options = cpu_options();
  std::string warnings;
  options.execution.on_warning = [&](const std::string& warning) { warnings += warning; };
  Planner planner(tracking(), options);
  planner.act(0, std::array{0.1});
  planner.act(0, std::array<double, 1>{0.1F});
  CHECK(warnings.empty());
  planner.act(0, std::array{2.0});
  CHECK_THAT(warnings, Catch::Contains("another initial state"));
  const ScratchFolder folder;
  planner.policy().save(folder.path() / "plan");
  const Policy policy = Policy::load(tracking(), folder.path() / "plan");
  CHECK(policy.is_made_for(std::array{0.1}));
  CHECK(!policy.is_made_for(std::array{0.0}));
}

} // namespace gradplan::testing
