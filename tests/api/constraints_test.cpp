#include "support/expressions.hpp"
#include "support/models.hpp"
#include "support/planning.hpp"

#include <catch2/catch.hpp>

#include <cmath>
#include <numbers>

namespace gradplan::testing {
namespace {

using Catch::Contains;
using Catch::StartsWith;

/// Three actions `u` of one type, worth 1, 2 and 3 a unit, for two steps in which `day` is 0 and 1.
Model market(const std::string& type, const std::string& reward, const std::string& preconditions,
             const std::string& instance = "") {
  return model_of(R"(types { t : {@a, @b, @c}; mode : {@off, @low, @high}; };
    pvariables {
      W(t) : { non-fluent, real, default = 1.0 };
      day : { state-fluent, int, default = 0 };
      u(t) : { action-fluent, )" +
                      type + R"( };
    };
    cpfs { day' = day + 1; };
    reward = sum_{?i : t} )" +
                      reward + ";\n action-preconditions { " + preconditions + " };",
                  "non-fluents { W(@b) = 2; W(@c) = 3; }; horizon = 2; " + instance);
}

const std::string kReals = "real, default = 0.0";
const std::string kInts = "int, default = 0";
const std::string kBools = "bool, default = false";
const std::string kGain = "W(?i) * u(?i)";
const std::string kCost = "-W(?i) * u(?i)";
const std::string kBox = "forall_{?i : t} [u(?i) >= 0 ^ u(?i) <= 2];";
const std::string kTotal = "(sum_{?i : t} u(?i))";

void check_optimum(const std::string& type, const std::string& reward, const std::string& preconditions,
                   double optimum, const std::string& instance = "") {
  CAPTURE(type, reward, preconditions, instance);
  CHECK(plan_legally(market(type, reward, preconditions, instance)).mean == Approx(optimum).epsilon(0.005));
}

/// A cart that is paid for its position, and pushed by at most 1.
Model bounded_cart(const std::string& blocks, const std::string& reward = "x'") {
  return model_of(R"(
    pvariables {
      x : { state-fluent, real, default = 0.0 };
      v : { state-fluent, real, default = 0.0 };
      push : { action-fluent, real, default = 0.0 };
    };
    cpfs { x' = x + v; v' = v + push; };
    action-preconditions { abs[push] <= 1; };
    reward = )" + reward +
                      ";" + blocks,
                  "horizon = 6;");
}

} // namespace

TEST_CASE("Bounds are kept however they are written", "[constraints]") {
  check_optimum(kReals, kGain, "forall_{?i : t} abs[u(?i) - 1] <= 0.5;", 18);
  check_optimum(kReals, kCost, "forall_{?i : t} ~(2 * u(?i) <= 1 | u(?i) > 4);", -6);
  check_optimum(kReals, kGain, kBox + "day == 0 => u(@c) <= 1;", 21);
  check_optimum(kReals, kGain, "forall_{?i : t} [u(?i) >= 0 ^ W(?i) * u(?i) <= 0.1 + day];", 3.6);
}

TEST_CASE("Sums of reals are kept", "[constraints]") {
  check_optimum(kReals, kGain, kBox + kTotal + " <= 3 + day;", 18);
  check_optimum(kReals, kCost, kBox + kTotal + " >= 3;", -8);
  check_optimum(kReals, kGain, "forall_{?i : t} u(?i) >= day; " + kTotal + " <= 4;", 21);
  check_optimum(kReals, "-W(?i) * u(?i) * u(?i)", kTotal + " == 1;", -12.0 / 11);
  check_optimum(kReals, "(W(?i) - 2.5) * u(?i)", kBox + kTotal + " == 2.9;", 1.1);
  check_optimum(kReals, kGain, kBox + "u(@a) + u(@c) <= 2; u(@b) + u(@c) <= 3; u(@c) <= u(@a);", 16);
}

TEST_CASE("Sums of ints are kept", "[constraints]") {
  check_optimum(kInts, kGain, kBox + kTotal + " < 4;", 16);
  check_optimum(kInts, kCost, kBox + kTotal + " >= 3;", -8);
  check_optimum(kInts, "(W(?i) - 2.5) * u(?i)", kBox + kTotal + " == 3;", 1);
}

TEST_CASE("Sums of bools are kept", "[constraints]") {
  check_optimum(kBools, kGain, kTotal + " <= 1 + day;", 8);
  check_optimum(kBools, kCost, kTotal + " >= 2;", -6);
  check_optimum(kBools, "(W(?i) - 2.75) * u(?i)", kTotal + " == 2;", -1);
  check_optimum(kBools, "(1 + W(?i)) * u(?i)", "(sum_{?i : t} W(?i) * u(?i)) <= 3;", 10);
}

TEST_CASE("Logical preconditions are kept", "[constraints]") {
  check_optimum(kBools, kGain, "u(@c) => ~u(@b); u(@a) => day > 0;", 7);
  check_optimum(kBools, kCost, "exists_{?i : t} u(?i); u(@a) <=> u(@c);", -4);
  check_optimum(kBools, kGain, "forall_{?i : t, ?j : t} [?i ~= ?j => ~(u(?i) ^ u(?j))];", 6);
}

TEST_CASE("max-nondef-actions is kept for actions of every type", "[constraints]") {
  const std::string one = "max-nondef-actions = 1;";
  check_optimum(kBools, kGain, "", 10, "max-nondef-actions = 2;");
  check_optimum("bool, default = true", kCost, "", -6, one);
  check_optimum(kReals, kGain, kBox, 12, one);
  check_optimum("mode, default = @low", "W(?i) * (2 * (u(?i) == @high) + (u(?i) == @off))",
                "u(@c) ~= @high | day > 0;", 10, one);
}

TEST_CASE("Nonlinear preconditions are kept", "[constraints]") {
  check_optimum(kReals, kGain, "(sum_{?i : t} u(?i) * u(?i)) <= 1;", 2 * std::sqrt(14));
  check_optimum(kReals, kCost, kBox + "u(@a) * u(@b) >= 1;", -4 * std::numbers::sqrt2);
  check_optimum(kReals, kGain, kBox + "u(@b) <= 0 | u(@c) <= 0;", 16);
}

TEST_CASE("An invariant that actions reach directly binds the plan", "[constraints]") {
  // The speeds are 0, 1, 1.5, 1.5, ...
  const Model model = bounded_cart("state-invariants { v <= 1.5; };");
  CHECK(plan_legally(model).mean == Approx(1 + 2.5 + 4 + 5.5 + 7).epsilon(0.005));

  PlanOptions options = cpu_options(Mode::Offline, 200);
  options.ignore_invariants = true;
  const Evaluation reckless = Planner(model, options).evaluate();
  CHECK(reckless.mean == Approx(1 + 3 + 6 + 10 + 15));
  CHECK(reckless.invariant_violations > 0);
  CHECK_THAT(reckless.broken.at(0), StartsWith("test.rddl:9:"));
}

TEST_CASE("An invariant that actions reach only later binds the plan", "[constraints]") {
  // It must brake in time: the positions are 0, 1, 3, 4, 4, 4.
  const PlanOptions options = cpu_options(GENERATE(Mode::Offline, Mode::Online));
  CHECK(plan_legally(bounded_cart("state-invariants { x <= 4; };"), options).mean ==
        Approx(16).epsilon(0.01));
}

TEST_CASE("Termination ends the reward in planning too", "[constraints]") {
  // Full speed would end the episode after three steps.
  const Evaluation lingering = plan_legally(bounded_cart("termination { x > 2; };", "10 + 0.1 * x"));
  CHECK(lingering.trajectories.at(0).steps.size() == 6);
  CHECK(lingering.mean > 60.6);
  CHECK(plan_legally(bounded_cart("termination { x > 2; };", "-1")).mean == -3);
}

TEST_CASE("If nothing is legal, the error names the constraint and the state", "[constraints]") {
  const auto refusal = [](const std::string& preconditions) {
    PlanOptions options = cpu_options(Mode::Offline, 5);
    options.execution.device = DeviceKind::Reference;
    return error_from([&] { Planner(market(kReals, kGain, preconditions), options).evaluate(); },
                      Error::Kind::Infeasible);
  };
  CHECK_THAT(refusal(kBox + "\n u(@b) >= 3;"), StartsWith("test.rddl:10:") && Contains("u(@b)"));
  CHECK_THAT(refusal(kBox + "\n" + kTotal + " >= 7 * day;"),
             StartsWith("test.rddl:10:") && Contains("step 1") && Contains("day = 1"));
}

TEST_CASE("The random policy is legal where bounds, sums and a few redraws allow", "[constraints]") {
  const auto [type, preconditions, instance] = GENERATE(table<std::string, std::string, std::string>({
      {kReals, "forall_{?i : t} [u(?i) >= day ^ u(?i) < 2]; " + kTotal + " <= 3.5;", ""},
      {kInts, kBox + kTotal + " >= 2; u(@a) * u(@b) ~= 4;", ""},
      {kBools, "u(@a) => day > 0; u(@b) | u(@c);", "max-nondef-actions = 1;"},
  }));
  const DeviceKind device = GENERATE(DeviceKind::Reference, DeviceKind::Cpu);
  CAPTURE(preconditions, device);
  const Evaluation random = Simulator(market(type, kGain, preconditions, instance), on(device))
                                .evaluate(Baseline::Random, 0, {300});
  CHECK(random.precondition_violations == 0);
  CHECK(random.standard_error > 0);
}

TEST_CASE("Illegal actions of a baseline are counted", "[constraints]") {
  Simulator simulator(market(kReals, kGain, kBox + "\n u(@a) >= 3 * day;"),
                      on(GENERATE(DeviceKind::Reference, DeviceKind::Cpu)));
  const Evaluation noop = simulator.evaluate(Baseline::Noop, 0, {5});
  CHECK(noop.precondition_violations == 5);
  CHECK_THAT(noop.broken.at(0), StartsWith("test.rddl:10:"));
}

} // namespace gradplan::testing
