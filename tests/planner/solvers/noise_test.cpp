#include "support/planning.hpp"
#include "support/plants.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {

TEST_CASE("Feedback holds an unstable plant under noise", "[solvers]") {
  // Each later step adds the noise's variance times the cost to go.
  const Planned planned = plan_and_play(regulator(1.2, 60, "Normal(0, 0.01)"), cpu_options(), 400);
  CHECK(planned.evaluation.mean == Approx(-regulator_cost(1.2) * (1 + 58 * 0.01)).epsilon(0.02));
  CHECK(planned.statistics.method == "interior-point");
}

TEST_CASE("Gains are trained where the cost is not quadratic", "[solvers]") {
  // With full feedback each step keeps a stock of 2.326 deviations, and pays 100 times the density there.
  const Planned planned = plan_and_play(model_of(R"(
    pvariables { x : {state-fluent, real, default = 0}; u : {action-fluent, real, default = 0}; };
    cpfs { x' = x + u - 2 + Normal(0, 0.04); };
    reward = -max[x', 0] - 99 * max[-x', 0];
    action-preconditions { u >= 0; u <= 4; };)",
                                                 "horizon = 8;"),
                                        cpu_options(), 4000);
  CHECK(planned.evaluation.mean == Approx(-8 * 0.2 * 2.665).epsilon(0.06));
  CHECK(planned.statistics.method == "feedback-gradient");
}

TEST_CASE("Gradient steps from a saved plan do not lose its feedback under noise", "[solvers]") {
  const Model model = regulator(1.1, 25, "Normal(0, 0.1)");
  Planner planner(model, cpu_options());
  planner.improve({.seconds = 0.3});
  PlanOptions options = cpu_options(Mode::Offline, 40);
  options.start = std::make_shared<Policy>(planner.policy());
  CHECK(plan_and_play(model, options, 100).evaluation.mean == planner.evaluate({.episodes = 100}).mean);
}

TEST_CASE("A solver keeps a distribution's parameter in range", "[solvers]") {
  const Planned planned = plan_and_play(model_of(R"(
    pvariables { x : {state-fluent, real, default = 0}; u : {action-fluent, real, default = 0}; };
    cpfs { x' = x + Poisson(5 - u); };
    reward = u - x;
    action-preconditions { u >= 0; u <= 10; };)"),
                                        cpu_options(), 50);
  CHECK(planned.evaluation.mean == Approx(50).margin(1));
}

TEST_CASE("A plan that is all feedback is not taken for the no-op", "[solvers]") {
  const Planned planned = plan_and_play(model_of(R"(
    pvariables { x : {state-fluent, real, default = 0}; u : {action-fluent, real, default = 0}; };
    cpfs { x' = x + u + Normal(0, 1); };
    reward = -x * x - 0.1 * u * u;)"),
                                        cpu_options(), 200);
  CHECK(planned.evaluation.mean > -12);
  CHECK(planned.warnings.empty());
}

TEST_CASE("A saved plan's gains act on its steps before they are clamped", "[solvers]") {
  const Model model = model_of(R"(
    pvariables { x : {state-fluent, real, default = 0}; u : {action-fluent, real, default = 0}; };
    cpfs { x' = x + u - Normal(-1, 25); };
    reward = -u - 0.3 * max[x, 0] - 6 * max[-x, 0];
    action-preconditions { u >= 0; u <= 20; };)");
  Planner planner(model, cpu_options());
  planner.improve({.seconds = 0.5});
  PlanOptions options = cpu_options(Mode::Offline, 0);
  options.start = std::make_shared<Policy>(planner.policy());
  CHECK(plan_and_play(model, options, 100).evaluation.mean == planner.evaluate({.episodes = 100}).mean);
}

TEST_CASE("A saved plan with feedback gives way to a better one", "[solvers]") {
  const auto model = [](const char* reward) {
    return model_of(std::string(R"(
      pvariables { x : {state-fluent, real, default = 0}; u : {action-fluent, real, default = 0}; };
      cpfs { x' = 0.5 * x + u * Normal(1, 4); };
      action-preconditions { u >= 0; u <= 10; };
      state-invariants { x <= 1000; };
      reward = )") + reward,
                    "horizon = 3;");
  };
  const char* risky = "x - 0.001 * x * x - 0.05 * u * u;";
  Planner planner(model(risky), cpu_options());
  planner.improve({.seconds = 0.3});
  PlanOptions options = cpu_options(Mode::Offline, 500);
  options.start = std::make_shared<Policy>(planner.policy());
  SECTION("under a risk objective") {
    options.objective = {Objective::Kind::Cvar, 0.1};
    CHECK(plan_and_play(model(risky), options).action(0).at(0) < 1);
  }
  SECTION("where the confidence wants more samples than fit") {
    options.confidence = 0.999999;
    CHECK(plan_and_play(model("-u * u - 0.001 * x * x;"), options).action(0).at(0) < 1);
  }
}

TEST_CASE("A short first budget does not rule solvers out", "[solvers]") {
  Planner planner(regulator(1.2, 300), cpu_options());
  planner.improve({.seconds = 1e-5});
  planner.improve({});
  CHECK(planner.statistics().status == Status::Converged);
  CHECK(planner.evaluate({}).mean == Approx(-regulator_cost(1.2)).epsilon(1e-4));
}

TEST_CASE("A plan for a POMDP does not read the state", "[solvers]") {
  const Model model = model_of(R"(
    pvariables {
      x : {state-fluent, real, default = 1}; seen : {observ-fluent, bool}; u : {action-fluent, real, default = 0};
    };
    cpfs { x' = x + u + Normal(0, 0.1); seen = x' > 0; };
    reward = -x * x - u * u;)",
                               "horizon = 5;");
  PlanOptions options = cpu_options();
  options.budget.seconds = 0.2;
  Planner planner(model, options);
  const double usual = planner.act(2, std::array{0.0})[0];
  CHECK(planner.act(2, std::array{3.0})[0] == usual);
}

TEST_CASE("An invariant is broken about as often as the confidence allows", "[solvers]") {
  const auto [confidence, deviations] =
      GENERATE(std::pair{0.8, 0.8416}, std::pair{0.95, 1.6449}, std::pair{0.99, 2.3263});
  const std::string cost = GENERATE("0", "0.001 * u * u");
  CAPTURE(confidence, cost);
  PlanOptions options = cpu_options();
  options.confidence = confidence;
  const Planned planned = plan_and_play(model_of(R"(
    pvariables { x : {state-fluent, real, default = 0}; u : {action-fluent, real, default = 0}; };
    cpfs { x' = u + Normal(0, 1); };
    reward = u - )" + cost + R"(;
    action-preconditions { u >= 0; u <= 20; };
    state-invariants { x >= -100;
                       x <= 10; };)"),
                                        options, 4000);
  CHECK(planned.action(4).at(0) == Approx(10 - deviations).margin(0.25));
  REQUIRE(planned.evaluation.broken_invariants.size() == 1);
  const BrokenInvariant& broken = planned.evaluation.broken_invariants[0];
  CHECK(broken.place == "test.rddl:7:24");
  CHECK(broken.steps == planned.evaluation.invariant_violations);
  CHECK(broken.share <= 1 - confidence);
  CHECK(broken.share >= 0.6 * (1 - confidence));
}

TEST_CASE("A confidence must be a probability", "[solvers]") {
  PlanOptions options = cpu_options();
  options.confidence = GENERATE(0.0, 95.0, std::nan(""));
  CHECK_THAT(error_from([&] { Planner(regulator(1, 3), options); }, Error::Kind::Usage),
             Catch::Contains("confidence"));
}

} // namespace gradplan::testing
