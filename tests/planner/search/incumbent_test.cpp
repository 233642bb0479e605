#include "support/planning.hpp"
#include "support/searches.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {

TEST_CASE("The best challenger replaces the incumbent, and a worse one does not", "[incumbent]") {
  TestSearch test(bowl("Normal(0, 1e-6) * u"));
  Incumbent& incumbent = test.search.incumbent;
  const EvaluationRequest request{.start = test.search.start, .samples = 16};
  incumbent.add_challenger(std::array{1.0, 0.0, 0.0});
  incumbent.add_challenger(std::array{1.0, 1.0, 0.0});
  incumbent.add_challenger(std::array{-1.0, 0.0, 0.0});
  const Incumbent::Comparison first = incumbent.compare(request);
  CHECK(std::pair(first.winner, first.is_clear_gain) == std::pair(1, true));
  CHECK(first.lead == Approx(2).margin(0.01));
  CHECK(incumbent.take_gain() == Approx(2).margin(0.01));

  incumbent.add_challenger(std::array{1.0, 0.5, 0.0});
  const Incumbent::Comparison second = incumbent.compare(request);
  CHECK(std::pair(second.winner, second.is_clear_gain) == std::pair(-1, false));
  CHECK(test.best() == std::vector{1.0, 1.0, 0.0});
  CHECK(incumbent.take_gain() == 0);
}

TEST_CASE("The incumbent is scored as it is after each kind of change", "[incumbent]") {
  TestSearch test(bowl("Normal(0, 1e-12) * u"));
  Incumbent& incumbent = test.search.incumbent;
  const auto value = [&] {
    incumbent.compare({.start = test.search.start, .samples = 16});
    return Approx(incumbent.score().value).margin(1e-4);
  };
  CHECK(value() == -3);
  std::ranges::copy(std::array{-1.0, 1.0, 0.0}, incumbent.overwrite().begin());
  CHECK(value() == -5);
  incumbent.shift(3);
  CHECK(value() == -2);
  test.population->seed(std::array{1.0, 1.0, 0.5});
  test.population->challenge(0);
  CHECK(value() == -0.25);
  CHECK(value() == -0.25);
  CHECK(test.best() == std::vector{1.0, 1.0, 0.5});
}

TEST_CASE("A plan takes another last step only if that scores the same", "[incumbent]") {
  TestSearch test(bowl());
  test.search.incumbent.set(std::array{1.0, 0.5, 2.0});
  test.search.incumbent.end_with_if_equal(std::array{1.0}, {.start = test.search.start});
  CHECK(test.best() == std::vector{1.0, 0.5, 2.0});
  test.search.incumbent.end_with_if_equal(std::array{0.0}, {.start = test.search.start});
  CHECK(test.best() == std::vector{1.0, 0.5, 0.0});
}

TEST_CASE("A gain that noise could explain is not clear", "[incumbent]") {
  TestSearch test(bowl("Normal(0, 100) * (1 + u * u)"));
  const EvaluationRequest request{.start = test.search.start, .samples = 16};
  test.search.incumbent.compare(request);
  test.search.incumbent.add_challenger(std::array{0.01, 0.0, 0.0});
  test.search.incumbent.add_challenger(std::array{-0.01, 0.0, 0.0});
  const Incumbent::Comparison comparison = test.search.incumbent.compare(request);
  CHECK(comparison.winner >= 0);
  CHECK_FALSE(comparison.is_clear_gain);
}

TEST_CASE("A plan is not fitted to the rounding errors of chaotic dynamics", "[planner]") {
  // An error doubles at every step, so f32 and f64 part ways after about 25 of them.
  const Model model = model_of(R"(
    pvariables { x : {state-fluent, real, default = 0.3}; u : {action-fluent, real, default = 0}; };
    cpfs { x' = (3.99 + u) * x * (1 - x); };
    reward = x;
    action-preconditions { u >= -0.01; u <= 0.01; };)",
                               "horizon = 200;");
  PlanOptions options = cpu_options();
  double claimed = 0;
  options.on_progress = [&](const Progress& progress) { claimed = progress.best_return; };
  const double earned = plan_legally(model, options).mean;
  CHECK(earned >= plan_legally(model, cpu_options(Mode::Offline, 0)).mean);
  CHECK(earned == Approx(claimed).epsilon(1e-9));
}

TEST_CASE("A plan keeps a distribution's parameters in range", "[planner]") {
  const Model model = model_of(R"(
    pvariables { hit : {state-fluent, bool, default = false}; u : {action-fluent, real, default = 0}; };
    cpfs { hit' = Bernoulli(0.5 + u); };
    reward = hit' + u;
    action-preconditions { abs[u] <= 2; };)",
                               "horizon = 2;");
  // At best u is 0.5, which earns 1.5 a step; doing nothing earns 0.5.
  CHECK(plan_legally(model, cpu_options(), 200).mean == Approx(3).margin(0.4));
}

} // namespace gradplan::testing
