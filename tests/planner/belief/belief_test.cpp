#include "support/gpu.hpp"
#include "support/planning.hpp"
#include "support/wagers.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

/// A target is drawn at step 0. Each step costs the square of how far the aim misses it.
Model aiming(const std::string& observed, const std::string& constraints = "") {
  return model_of(R"(
    pvariables {
      begun : {state-fluent, bool, default = false}; target : {state-fluent, real, default = 0};
      seen : {observ-fluent, real}; aim : {action-fluent, real, default = 0};
    };
    cpfs { begun' = true; target' = if (begun) then target else Normal(0, 1); seen = )" +
                      observed + R"(; };
    reward = -pow[aim - target, 2];
    action-preconditions { aim >= -10; aim <= 10; )" +
                      constraints + "};",
                  "horizon = 3;");
}

void check_aims_at_posterior_mean(const PlanOptions& options) {
  Planner planner(aiming("Normal(target', 1)"), options);
  REQUIRE(planner.input() == Vector::Observation);
  planner.act(0, {});
  CHECK(planner.act(1, std::array{2.0})[0] == Approx(1).margin(0.3));
  CHECK(planner.act(2, std::array{-5.0})[0] == Approx(-1).margin(0.3));
}

} // namespace

TEST_CASE("An online planner pays for information that is worth it", "[belief]") {
  Planner planner(inspection(), cpu_options(Mode::Online));
  CHECK(planner.improve({}).best_return == Approx(0.45 * 10 - 0.05 * 20 - 1).margin(0.8));
  const double alarm = GENERATE(0, 1);
  CHECK(std::ranges::equal(planner.act(0, {}), std::array{0, 0}));
  CHECK(std::ranges::equal(planner.act(1, std::array{0.0}), std::array{1, 0}));
  CHECK(std::ranges::equal(planner.act(2, std::array{alarm}), std::array{0.0, 1 - alarm}));
}

TEST_CASE("Beliefs that are close can still call for different actions", "[belief]") {
  // The posterior is 0.44 or 0.36, and going breaks even at 0.4.
  Planner planner(model_of(R"(
    pvariables {
      begun : {state-fluent, bool, default = false}; good : {state-fluent, bool, default = false};
      hint : {observ-fluent, bool}; go : {action-fluent, bool, default = false};
    };
    cpfs { begun' = true; good' = if (begun) then good else Bernoulli(0.4); hint = Bernoulli(if (good') then 0.55 else 0.4667); };
    reward = (go ^ begun) * (if (good) then 6 else -4);)",
                           "horizon = 2;"),
                  cpu_options(Mode::Online));
  for (const double hint : {1, 0, 1}) {
    planner.act(0, {});
    CHECK(planner.act(1, std::array{hint})[0] == hint);
  }
}

TEST_CASE("Plans start from the belief", "[belief]") {
  check_aims_at_posterior_mean(cpu_options(Mode::Online));
  check_aims_at_posterior_mean(cpu_options(Mode::Online, 300));
}

TEST_CASE("A GPU plans from the belief, and beside closed-loop search", "[belief][gpu]") {
  SKIP_WITHOUT_GPU();
  PlanOptions options = cpu_options(Mode::Online);
  options.execution.device = DeviceKind::Gpu;
  check_aims_at_posterior_mean(options);
  options.budget.seconds = 0.2;
  check_aims_at_posterior_mean(options);
  CHECK(Planner(wager(14), options).act(0, std::vector<double>(16))[0] == 0);
}

TEST_CASE("The planner cannot reach the hidden state", "[belief]") {
  // Two steps at the target's variance, where seeing it would cost nothing.
  const PlanOptions options = cpu_options(Mode::Online, 100);
  CHECK(plan_legally(aiming("Normal(0, 1)"), options, 60).mean == Approx(-2).margin(0.9));
  CHECK(plan_legally(aiming("Normal(target', 0.01)"), options, 10).mean > -0.2);
  Planner planner(aiming("Normal(0, 1)"), options);
  const double usual = planner.act(0, {})[0];
  CHECK(Planner(aiming("Normal(0, 1)"), options).act(0, std::array{1.0, 5.0})[0] == usual);
  CHECK_THAT(error_from([&] { planner.act(1, std::array{1.0, 5.0}); }, Error::Kind::Usage),
             Catch::Contains("the observation has 2"));
}

TEST_CASE("A belief follows the steps in order, and a step can be observed again", "[belief]") {
  Planner planner(aiming("Normal(target', 1)"), cpu_options(Mode::Online));
  const std::array seen{2.0};
  CHECK_THAT(error_from([&] { planner.act(1, seen); }, Error::Kind::Usage), Catch::Contains("step 1 cannot"));
  planner.act(0, {});
  CHECK_THAT(error_from([&] { planner.act(2, seen); }, Error::Kind::Usage), Catch::Contains("step 2 cannot"));
  planner.improve(1, std::array{-3.0}, {});
  planner.improve(1, seen, {});
  CHECK(planner.act(1, seen)[0] == Approx(1).margin(0.3));
  planner.update(aiming("Normal(target', 2)"));
  CHECK(planner.act(2, std::array{1.0})[0] == Approx(1).margin(0.3));
}

TEST_CASE("An action is legal in the states that the belief allows", "[belief]") {
  Planner planner(aiming("Normal(target', 1)", "aim <= target;"), cpu_options(Mode::Online));
  planner.act(0, {});
  // More than one and a half deviations below the posterior's mean of 1.
  CHECK(planner.act(1, std::array{2.0})[0] < -0.05);
}

} // namespace gradplan::testing
