#include "support/models.hpp"
#include "support/probes.hpp"
#include "support/problems.hpp"

#include <gradplan/summary.hpp>

#include <catch2/catch.hpp>

#include <sstream>

namespace gradplan::testing {
namespace {

/// `x` moves by `change`; `y` is noisy, and only the reward or `more` can make it matter.
Model moving(const std::string& change, const std::string& reward = "x", const std::string& more = "") {
  return model_of(R"(
    pvariables {
      NOTHING : { non-fluent, real, default = 0.0 };
      x : { state-fluent, real, default = 0.0 };
      y : { state-fluent, real, default = 0.0 };
      u : { action-fluent, real, default = 0.0 };
    };
    cpfs { y' = y + u + Normal(0, 1); x' = x + )" +
                  change + "; };\n reward = " + reward + ";" + more);
}

Model ring(int nodes, const std::string& inflow) {
  std::ostringstream instance;
  instance << "objects { node : {" << object_list(nodes) << "}; }; non-fluents {";
  for (int i = 0; i < nodes; ++i) {
    instance << "LINK(o" << i << ", o" << (i + 1) % nodes << "); GAIN(o" << i << ", o" << (i + 7) % nodes
             << ") = 0.5;";
  }
  return model_of(R"(
    types { node : object; };
    pvariables {
      LINK(node, node) : { non-fluent, bool, default = false };
      GAIN(node, node) : { non-fluent, real, default = 0.0 };
      x(node) : { state-fluent, real, default = 0.0 };
      u(node) : { action-fluent, real, default = 0.0 };
    };
    cpfs { x'(?a) = u(?a) + ()" +
                      inflow + "); }; reward = sum_{?a : node} sin[x(?a)];",
                  instance.str() + "};");
}

} // namespace

TEST_CASE("A problem is stochastic only if a real draw reaches the reward or a constraint", "[task]") {
  for (const char* change : {"u", "Normal(u, 0)", "Normal(u, NOTHING)", "Uniform(NOTHING, NOTHING)",
                             "Bernoulli(1)", "Poisson(NOTHING)", "(if (NOTHING > 0) then y else u)"}) {
    CAPTURE(change);
    CHECK_FALSE(summarize(moving(change)).stochastic);
  }
  CHECK(summarize(moving("Normal(u, 1)")).stochastic);
  CHECK(summarize(moving("y")).stochastic);
  CHECK(summarize(moving("u", "x", "state-invariants { y <= 3; };")).stochastic);
  CHECK(summarize(moving("u", "x", "termination { y > 3; };")).stochastic);
}

TEST_CASE("Comparisons are smoothed only where the function jumps and an action reaches them", "[task]") {
  const auto smoothed = [](const std::string& reward) {
    return summarize(moving("u", reward)).approximations.size();
  };
  CHECK(smoothed("if (x > 1) then 2 * (x - 1) else 0") == 0);
  CHECK(smoothed("if (x < -1) then -1 - x else if (x > 1) then 3 * (x - 1) else 0") == 0);
  CHECK(smoothed("if (x >= -1 ^ x <= 1) then 0 else abs[x] - 1") == 0);
  CHECK(smoothed("max[x, 0] + abs[x]") == 0);
  CHECK(smoothed("x + (Normal(0, 1) > 0)") == 0);
  CHECK(smoothed("if (x > 1) then 2 * x else 0") == 1);
  CHECK(smoothed("if (x >= -1 ^ x <= 1) then 0 else x - 1") == 1);
  CHECK(smoothed("x > 1") == 1);
}

TEST_CASE("A plan has no parameters for actions that affect nothing", "[task]") {
  const Model model =
      model_of(R"(
    types { t : object; };
    pvariables {
      WATCHED(t) : { non-fluent, bool, default = false };
      x(t) : { state-fluent, real, default = 0.0 };
      u(t) : { action-fluent, real, default = 0.0 };
    };
    cpfs { x'(?i) = x(?i) + sin[u(?i)]; };
    reward = sum_{?i : t} WATCHED(?i) * x'(?i);)",
               "objects { t : {" + object_list(20) + "}; }; non-fluents { WATCHED(o3); WATCHED(o17); };");
  const Task task(checked_model(model), true);
  REQUIRE(task.slots().size() == 2);
  CHECK(task.slots()[0].slot == 3);
  CHECK(task.slots()[1].slot == 17);
  const Rows found = gradients(backend_of(DeviceKind::Reference), task, {.horizon = 2}, {{0, 1, 2, 3}});
  CHECK(distance(found, {{2, 2 * std::cos(1), std::cos(2), std::cos(3)}}) < 1e-12);
}

TEST_CASE("Cost follows the edges of a sparse network, not its pairs", "[task]") {
  constexpr int kNodes = 3000;
  const std::string inflow =
      GENERATE("sum_{?b : node} LINK(?b, ?a) * x(?b)", "sum_{?b : node} x(?b) * GAIN(?a, ?b)",
               "sum_{?b : node} if (LINK(?a, ?b) | LINK(?b, ?a)) then x(?b) else 0",
               "exists_{?b : node} LINK(?a, ?b) ^ x(?b) > 0", "forall_{?b : node} LINK(?a, ?b) => x(?b) > 0",
               "prod_{?b : node} 1 - GAIN(?a, ?b) * x(?b)");
  CAPTURE(inflow);
  const Task task(checked_model(ring(kNodes, inflow)), true);
  CHECK(task.dynamics().terms >= 2L * kNodes);
  CHECK(task.dynamics().terms <= 3L * kNodes);
  CHECK(work(task.training({}).program) < 100 * kNodes);
}

TEST_CASE("The summary gives the bounds that were found", "[task]") {
  const auto bounds = [](const std::string& preconditions) {
    const ActionBounds found =
        summarize(moving("u", "x", "action-preconditions { " + preconditions + "; };")).bounds.at(0);
    return std::tuple(found.lower, found.upper, found.reads_state);
  };
  CHECK(bounds("u >= -1 ^ 2 * u <= 3") == std::tuple(-1, 1.5, false));
  CHECK(bounds("abs[u - 1] <= 2") == std::tuple(-1, 3, false));
  CHECK(bounds("~(u < 0 | u > 4); u <= x") == std::tuple(0, 4, true));
  CHECK(bounds("NOTHING > 0 => u <= 1") == std::tuple(-kInfinity, kInfinity, false));
}

} // namespace gradplan::testing
