#include "support/planning.hpp"
#include "support/plants.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

void check_proven(const Model& model, double optimum, const char* method) {
  CHECK(plan_legally(model).mean == Approx(optimum).epsilon(1e-7));
  const Planned planned = plan_and_play(model);
  CHECK(planned.statistics.status == Status::Converged);
  CHECK(planned.statistics.method == method);
  CHECK(planned.warnings.empty());
}

} // namespace

TEST_CASE("A store's linear program is solved, with an exact end state too", "[solvers]") {
  // It sells 9 at 5, and buys the 5 that it lacks, or all 9.
  check_proven(store(""), 45 - 5 - 0.14, "linear-program");
  check_proven(store("state-invariants { (t == 6) => (level == 4); };"), 45 - 9 - 0.18, "linear-program");
}

TEST_CASE("A flow is off or above its minimum", "[solvers]") {
  // Two purchases of 2.8 leave 0.6 more to sell, at the low price.
  const Model model = store("action-preconditions { (buy == 0) | (buy >= 2.8); };");
  check_proven(model, 45 - 5 - 0.152, "mixed-integer-program");
  CHECK(plan_legally(model, cpu_options(Mode::Online)).mean == Approx(45 - 5 - 0.152).epsilon(1e-7));
}

TEST_CASE("Equalities with awkward coefficients hold together", "[solvers]") {
  // With c at its limit of 2, a = 1.6 and b = 2.4.
  const Model model = model_of(R"(
    pvariables {
      x : {state-fluent, real, default = 0};
      a : {action-fluent, real, default = 0}; b : {action-fluent, real, default = 0}; c : {action-fluent, real, default = 0};
    };
    cpfs { x' = x; };
    reward = -(3 * a + 2 * b + c);
    action-preconditions { a >= 0; b >= 0; c >= 0; c <= 2; a + b + c == 6; 0.3 * a == 0.2 * b; };)",
                               "horizon = 1;");
  check_proven(model, -11.6, "linear-program");
  // Gradient steps miss the equalities, and execution finds the nearest action that meets them.
  CHECK(plan_legally(model, cpu_options(Mode::Offline, 3)).mean <= -11.6 + 1e-9);
}

TEST_CASE("Fixed costs, whole numbers and enums are chosen together", "[solvers]") {
  // 14 are needed by the end. One large batch of 10 and one small of 4 cost 9 + 4, and holding the small one
  // 0.4.
  check_proven(model_of(R"(
    types { size : {@none, @small, @large}; };
    pvariables {
      t : {state-fluent, int, default = 0}; stock : {state-fluent, int, default = 0};
      line : {action-fluent, size, default = @none}; make : {action-fluent, int, default = 0};
    };
    cpfs { t' = t + 1; stock' = stock + make; };
    reward = -(9 * (line == @large) + 4 * (line == @small) + 0.1 * stock);
    action-preconditions { make >= 0; make <= 10; make <= 10 * (line == @large) + 4 * (line == @small); };
    state-invariants { (t == 4) => (stock >= 14); };)",
                        "horizon = 4;"),
               -13.4, "mixed-integer-program");
}

TEST_CASE("A kink that a plan could profit from is solved exactly", "[solvers]") {
  check_proven(model_of(R"(
    pvariables { x : {state-fluent, real, default = 0}; u : {action-fluent, real, default = 0}; };
    cpfs { x' = x + u; };
    reward = abs[x' - 0.5] - 0.1 * abs[u];
    action-preconditions { u >= -1; u <= 1.2; };)",
                        "horizon = 3;"),
               7.5 - 0.3, "mixed-integer-program");
}

TEST_CASE("The units of a linear model do not matter", "[solvers]") {
  const std::string unit = GENERATE("0.000001", "1.0", "3600000.0");
  const std::string price = GENERATE("0.0000001", "100000.0");
  CAPTURE(unit, price);
  const Model model = model_of(R"(
    pvariables {
      UNIT : {non-fluent, real, default = )" +
                                   unit + "}; PRICE : {non-fluent, real, default = " + price + R"(};
      t : {state-fluent, int, default = 0}; level : {state-fluent, real, default = 0};
      flow : {action-fluent, real, default = 0};
    };
    cpfs { t' = t + 1; level' = level + flow; };
    reward = -PRICE * (2 + mod[t, 3]) * flow / UNIT;
    action-preconditions { abs[flow] <= 2 * UNIT; };
    state-invariants { level >= 0; level <= 3 * UNIT; };)",
                               "horizon = 6;");
  // Twice it buys 2 at 2 and sells them at 4, and once it carries nothing over.
  CHECK(plan_legally(model).mean / std::stod(price) == Approx(8).epsilon(1e-7));
}

TEST_CASE("A fixed cost is paid however loosely its quantity is bounded", "[solvers]") {
  const auto [demand, limit] =
      GENERATE(std::pair{"3", "q <= 1000000000 * y"}, std::pair{"30000", "(q > 0) => y"});
  CAPTURE(demand);
  const Model model = model_of(std::string(R"(
    pvariables {
      NEED : {non-fluent, real, default = )") +
                                   demand + R"(}; s : {state-fluent, real, default = 0};
      q : {action-fluent, real, default = 0}; y : {action-fluent, bool, default = false};
    };
    cpfs { s' = s + q - NEED; };
    reward = -5 * y - s' / NEED;
    state-invariants { s >= 0; };
    action-preconditions { q >= 0; )" +
                                   limit + "; };",
                               "horizon = 6;");
  // Two orders of three steps' need.
  CHECK(plan_legally(model).mean == Approx(-16).epsilon(1e-6));
}

TEST_CASE("A squared error is least under a flow that is off or above its minimum", "[solvers]") {
  // One pulse of 2 in the third step leaves errors of 0.4, 0.8, 0.8, 0.4 and 0.
  const Model model = model_of(R"(
    pvariables { x : {state-fluent, real, default = 0}; u : {action-fluent, real, default = 0}; };
    cpfs { x' = x + u - 0.4; };
    reward = -x' * x';
    action-preconditions { u >= 0; u <= 5; (u == 0) | (u >= 2); };)",
                               "horizon = 5;");
  CHECK(plan_legally(model).mean == Approx(-1.6).epsilon(1e-6));
}

TEST_CASE("A linear model may end its episode", "[solvers]") {
  // It takes three steps to pass 5, and the least effort only just does.
  const Model model = model_of(R"(
    pvariables { x : {state-fluent, real, default = 0}; u : {action-fluent, real, default = 0}; };
    cpfs { x' = x + u; };
    reward = -1 - 0.1 * u;
    action-preconditions { u >= 0; u <= 2; };
    termination { x >= 5; };)");
  check_proven(model, -3.5, "mixed-integer-program");
}

TEST_CASE("An equality that no doubles meet holds within its tolerance, with one warning", "[solvers]") {
  const Planned planned = plan_and_play(model_of(R"(
    pvariables { x : {state-fluent, real, default = 0}; u : {action-fluent, real, default = 1}; };
    cpfs { x' = x; };
    reward = u;
    action-preconditions { u * u == 2; };)"));
  CHECK(planned.action(9).at(0) == Approx(std::sqrt(2)).epsilon(1e-12));
  CHECK(planned.evaluation.precondition_violations == 0);
  REQUIRE(planned.warnings.size() == 1);
  CHECK_THAT(planned.warnings[0], Catch::Contains("within 1e-9") && Catch::Contains("u * u == 2"));
}

TEST_CASE("Linear preconditions fail only if they are infeasible", "[solvers]") {
  const auto model = [](const std::string& total) {
    return model_of(R"(
      pvariables {
        x : {state-fluent, real, default = 0}; n : {action-fluent, int, default = 0};
        a : {action-fluent, real, default = 0}; b : {action-fluent, real, default = 0};
      };
      cpfs { x' = x + Normal(0, 1); };
      reward = x * a;
      action-preconditions { a >= 0; b >= 0; a + b <= 1; a == 3 * b; 17 * n + a == )" +
                    total + "; };");
  };
  const PlanOptions options = cpu_options(Mode::Offline, 2);
  CHECK(plan_legally(model("7395.5"), options, 2).trajectories.at(0).steps.at(0).action.at(0) == 435);
  CHECK_THAT(error_from([&] { plan_legally(model("7395.8"), options, 2); }, Error::Kind::Infeasible),
             Catch::Contains("no action was found"));
}

TEST_CASE("Switches hold a plant that falls within a few steps", "[solvers]") {
  const Planned planned = plan_and_play(model_of(R"(
    pvariables { x : {state-fluent, real, default = 0.01}; push : {action-fluent, bool, default = false}; };
    cpfs { x' = x + 0.25 * sin[x] + (if (push) then -0.1 else 0.1); };
    reward = 1;
    termination { abs[x] > 0.2; };)",
                                                 "horizon = 120;"));
  CHECK(planned.evaluation.mean == 120);
}

} // namespace gradplan::testing
