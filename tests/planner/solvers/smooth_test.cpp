#include "support/allocations.hpp"
#include "support/planning.hpp"
#include "support/plants.hpp"
#include "support/problems.hpp"

#include <catch2/catch.hpp>

#include <numbers>

namespace gradplan::testing {
namespace {

void check_optimum(const Model& model, double optimum, const PlanOptions& options = cpu_options()) {
  const Planned planned = plan_and_play(model, options);
  CHECK(planned.evaluation.mean == Approx(optimum).epsilon(1e-5).margin(1e-6));
  CHECK(planned.evaluation.precondition_violations + planned.evaluation.invariant_violations == 0);
  CHECK(planned.statistics.status == Status::Converged);
  CHECK(planned.statistics.method == "interior-point");
  CHECK(planned.statistics.residual.value_or(1) < 1e-5);
  CHECK(planned.warnings.empty());
}

} // namespace

TEST_CASE("An unstable plant gets its Riccati optimum, offline and online", "[solvers]") {
  check_optimum(regulator(1.3, 400), -regulator_cost(1.3));
  check_optimum(regulator(1.3, 150), -regulator_cost(1.3), cpu_options(Mode::Online));
}

TEST_CASE("The units of a model do not matter", "[solvers]") {
  const double state = GENERATE(1e-4, 1.0, 1e6);
  const double cost = GENERATE(1e-5, 1e7);
  CAPTURE(state, cost);
  const auto text = [](double value) { return std::to_string(value); };
  const Model model = model_of("pvariables { x : {state-fluent, real, default = " + text(state) +
                                   "}; u : {action-fluent, real, default = 0}; };"
                                   "cpfs { x' = 1.2 * x + u; }; reward = -" +
                                   text(cost) + " * (x * x + u * u) / pow[" + text(state) + ", 2];",
                               "horizon = 80;");
  CHECK(plan_and_play(model).evaluation.mean / cost == Approx(-regulator_cost(1.2)).epsilon(1e-6));
}

TEST_CASE("A kink whose sign follows from data is convex only where the data say so", "[solvers]") {
  const Model model = model_of(R"(
    pvariables { FEE : {non-fluent, real, default = 1}; u : {action-fluent, real, default = 0}; };
    cpfs { };
    reward = -pow[u - 0.1, 2] - FEE * abs[u + 0.1];
    action-preconditions { u >= -3; u <= 1; };)",
                               "horizon = 2;");
  // With a fee the best is the kink, and with a bonus it is -2.9, past a local optimum at 1.
  const Planned convex = plan_and_play(model.with_series({{0, {1, 2}}}));
  CHECK(convex.evaluation.mean == Approx(-0.08));
  CHECK(convex.statistics.status == Status::Converged);
  CHECK(convex.statistics.epochs < 100);
  CHECK(plan_and_play(model.with_series({{0, {1, -6}}})).evaluation.mean == Approx(-0.04 - 9 + 16.8));
}

TEST_CASE("The discount is part of what is solved", "[solvers]") {
  // The action earns 0.5 x' a step later: at best u = 0.25 before the last step.
  check_optimum(model_of(R"(
    pvariables { x : {state-fluent, real, default = 0}; u : {action-fluent, real, default = 0}; };
    cpfs { x' = u; };
    reward = x - u * u;)",
                         "horizon = 3; discount = 0.5;"),
                0.0625 * 1.5);
}

TEST_CASE("A mass arrives exactly at rest with the least effort", "[solvers]") {
  // Over n steps the least sum of squares is 12 d^2 / (n^3 - n).
  const Planned planned = plan_and_play(model_of(R"(
    pvariables {
      t : {state-fluent, int, default = 0}; x : {state-fluent, real, default = 0}; v : {state-fluent, real, default = 0};
      a : {action-fluent, real, default = 0};
    };
    cpfs { t' = t + 1; x' = x + v; v' = v + a; };
    reward = -a * a;
    state-invariants { (t == 20) => (x == 7 ^ v == 0); };)",
                                                 "horizon = 20;"));
  CHECK(planned.evaluation.mean == Approx(-12.0 * 49 / (8000 - 20)).epsilon(1e-6));
  CHECK(planned.evaluation.invariant_violations == 0);
  CHECK(planned.evaluation.trajectories.at(0).final_state.at(1) == Approx(7).margin(1e-9));
}

TEST_CASE("An end state that the last action cannot reach holds within its tolerance", "[solvers]") {
  const Planned planned = plan_and_play(model_of(R"(
    pvariables {
      t : {state-fluent, int, default = 0}; x : {state-fluent, real, default = 0.3}; v : {state-fluent, real, default = 0};
      a : {action-fluent, real, default = 0};
    };
    cpfs { t' = t + 1; x' = x + 0.1 * v; v' = v + 0.1 * (a - sin[x]); };
    reward = -a * a;
    state-invariants { x >= 0; (t == 30) => (x == 0); };)",
                                                 "horizon = 30;"));
  CHECK(planned.evaluation.trajectories.at(0).final_state.at(1) == Approx(0).margin(1e-9));
  CHECK(planned.evaluation.invariant_violations == 0);
  CHECK(planned.statistics.status == Status::Converged);
}

TEST_CASE("A nonlinear equality holds exactly", "[solvers]") {
  const Model model = model_of(R"(
    pvariables { x : {state-fluent, real, default = 0}; p : {action-fluent, real, default = 0}; q : {action-fluent, real, default = 0}; };
    cpfs { x' = x; };
    reward = 3 * p + 4 * q;
    action-preconditions { p * p + q * q == 4; };)");
  CHECK(plan_legally(model).mean == Approx(100).epsilon(1e-7));
}

TEST_CASE("Kinks in a curved cost are solved exactly", "[solvers]") {
  // The threshold leaves u(@a) at 0, and takes 1 from u(@b).
  check_optimum(model_of(R"(
    types { k : {@a, @b}; };
    pvariables {
      GOAL(k) : {non-fluent, real, default = 0.4}; x : {state-fluent, real, default = 0};
      u(k) : {action-fluent, real, default = 1};
    };
    cpfs { x' = x; };
    reward = -(sum_{?k : k} [0.5 * pow[u(?k) - GOAL(?k), 2] + abs[u(?k)]]);)",
                         "non-fluents { GOAL(@b) = 3; }; horizon = 4;"),
                -4 * (0.08 + 0.5 + 2));
}

TEST_CASE("A path bends round an obstacle", "[solvers]") {
  // The two steps meet on top of the circle.
  check_optimum(model_of(R"(
    pvariables {
      t : {state-fluent, int, default = 0}; x : {state-fluent, real, default = -2}; y : {state-fluent, real, default = 0};
      dy : {action-fluent, real, default = 0};
    };
    cpfs { t' = t + 1; x' = x + 2; y' = y + dy; };
    reward = -dy * dy - (if (t == 1) then 3 * y' * y' else 0);
    action-preconditions { abs[dy] <= 2; };
    state-invariants { x * x + pow[y - 0.1, 2] >= 1; };)",
                         "horizon = 2;"),
                -0.81 * 1.75);
}

TEST_CASE("Each independent part finds its own best minimum", "[solvers]") {
  // Each has minima at all odd multiples of pi, and one start for all would seldom be in the best of each.
  const Model model = model_of(R"(
    types { k : object; };
    pvariables { x : {state-fluent, real, default = 0}; u(k) : {action-fluent, real, default = 0}; };
    cpfs { x' = x; };
    reward = -(sum_{?k : k} [cos[u(?k)] + 0.01 * pow[u(?k) - 3 * acos[-1], 2]]);
    action-preconditions { forall_{?k : k} [abs[u(?k)] <= 11]; };)",
                               "objects { k : {" + object_list(12) + "}; }; horizon = 1;");
  const Planned planned = plan_and_play(model);
  CHECK(planned.evaluation.mean == Approx(12).epsilon(1e-7));
  CHECK(planned.action(0).at(5) == Approx(3 * std::numbers::pi).epsilon(1e-4));
}

TEST_CASE("Real actions are finished under the best discrete choices", "[solvers]") {
  // The pump pays for itself only while x^2 is above 3.
  const Model model = model_of(R"(
    pvariables {
      x : {state-fluent, real, default = 4}; on : {action-fluent, bool, default = false};
      u : {action-fluent, real, default = 0};
    };
    cpfs { x' = x - on * u; };
    reward = -x' * x' - u * u - 2 * on;
    action-preconditions { u >= 0; u <= 9; };)",
                               "horizon = 2;");
  // Once: 2 (4 - u)^2 + u^2 + 2 is 38 / 3 at best. Twice: 48 / 5 + 4.
  CHECK(plan_legally(model).mean == Approx(-38.0 / 3).epsilon(1e-7));
}

TEST_CASE("An action that affects nothing stays at its default, and one at a limit is exactly there",
          "[solvers]") {
  const Planned planned = plan_and_play(model_of(R"(
    pvariables { x : {state-fluent, real, default = 0}; u : {action-fluent, real, default = 0.5}; };
    cpfs { x' = x + u; };
    reward = -pow[x - 100, 2];
    action-preconditions { u >= 0; u <= 3; };)",
                                                 "horizon = 3;"));
  CHECK(planned.action(0).at(0) == 3);
  CHECK(planned.action(2).at(0) == 0.5);
}

TEST_CASE("Invariants that cannot be kept are missed by the least, with a warning", "[solvers]") {
  const Planned planned = plan_and_play(model_of(R"(
    pvariables {
      x : {state-fluent, real, default = 0}; t : {state-fluent, int, default = 0};
      p : {action-fluent, real, default = 0}; q : {action-fluent, real, default = 0};
    };
    cpfs { x' = x + p + q; t' = t + 1; };
    reward = -p * p - q * q;
    action-preconditions { abs[p] <= 1; abs[q] <= 1; };
    state-invariants { (t == 4) => (x >= 9); };)",
                                                 "horizon = 4;"));
  CHECK(planned.evaluation.trajectories.at(0).final_state.at(0) == Approx(8).epsilon(1e-5));
  CHECK(planned.statistics.status != Status::Converged);
  REQUIRE(planned.warnings.size() == 2);
  CHECK_THAT(planned.warnings[0], Catch::Contains("keeps all the constraints"));
  CHECK_THAT(planned.warnings[1], Catch::Contains("does not keep this invariant at step 4"));
}

TEST_CASE("A model with no optimum has not converged", "[solvers]") {
  const Planned planned = plan_and_play(model_of(R"(
    pvariables { x : {state-fluent, real, default = 0}; u : {action-fluent, real, default = 0}; };
    cpfs { x' = x + u; };
    reward = x';
    action-preconditions { u >= 0; };)",
                                                 "horizon = 3;"));
  CHECK(planned.statistics.status != Status::Converged);
}

TEST_CASE("Decisions by the interior point allocate nothing", "[solvers]") {
  PlanOptions options = cpu_options(Mode::Online);
  options.budget.seconds = GENERATE(std::optional<double>(), 0.002);
  const Model model = regulator(1.05, 30);
  Planner planner(model, options);
  std::array state{1.0};
  state[0] = 1.05 * state[0] + planner.act(0, state)[0];
  for (int step = 1; step < 30; ++step) {
    CHECK(allocations_in([&] { state[0] = 1.05 * state[0] + planner.act(step, state)[0]; }) == 0);
  }
}

TEST_CASE("Epochs, a rate or an optimizer ask for gradient steps alone", "[solvers]") {
  PlanOptions options = cpu_options();
  const int choice = GENERATE(0, 1, 2);
  options.budget.epochs = choice == 0 ? std::optional(50) : std::nullopt;
  options.learning_rate = choice == 1 ? std::optional(0.01) : std::nullopt;
  options.optimizer = choice == 2 ? std::optional(Optimizer::Adam) : std::nullopt;
  const PlanStatistics statistics = plan_and_play(regulator(0.9, 5), options).statistics;
  CHECK((statistics.method == "gradient" || statistics.method == "local-search"));
  CHECK(statistics.status == (choice == 0 ? Status::Budget : Status::Stalled));
  CHECK_FALSE(statistics.residual);
}

} // namespace gradplan::testing
