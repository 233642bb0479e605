#include "support/models.hpp"
#include "support/planning.hpp"
#include "support/policies.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

PlanOptions small_networks(std::optional<std::int64_t> epochs) {
  PlanOptions options = cpu_options(Mode::Offline, epochs);
  options.policy = PolicyKind::Network;
  options.network.hidden = {16};
  return options;
}

} // namespace

TEST_CASE("An invariant that the model keeps by clipping does not hold a network back", "[network]") {
  // It is best to fill the tank to the brim at once.
  const Model model = model_of(R"(
    pvariables { level : {state-fluent, real, default = 90}; fill : {action-fluent, real, default = 0}; };
    cpfs { level' = min[100, level + fill]; };
    reward = level';
    action-preconditions { fill >= 0; fill <= 20; };
    state-invariants { level <= 100; };)",
                               "horizon = 10;");
  PlanOptions options = small_networks(300);
  options.plans = 1;
  CHECK(plan_legally(model, options).mean == Approx(1000));
}

TEST_CASE("A gradient leaks through clips, so a tank does not stay dry or full", "[network]") {
  // Each tank starts clipped under almost every action, and is best held at 50.
  const auto [next, start] = GENERATE(std::pair{"level + 1 - min[level, valve]", "1"},
                                      std::pair{"min[100, level + 990 - valve]", "100"});
  CAPTURE(next);
  const Model model = model_of(std::string("pvariables { level : {state-fluent, real, default = ") + start +
                                   R"(};
      valve : {action-fluent, real, default = 500}; };
    cpfs { level' = )" + next + R"(; };
    reward = -abs[level' - 50];
    action-preconditions { valve >= 0; valve <= 1000; };)",
                               "horizon = 20;");
  PlanOptions options = small_networks(std::nullopt);
  options.plans = 1;
  Planner planner(model, options);
  planner.improve({.epochs = 30000});
  // Clipped, it would lose about 1,000. Filling from dry loses 770 at best.
  CHECK(planner.policy().evaluate().mean > -850);
}

TEST_CASE("On a POMDP a network remembers through its own last action", "[network]") {
  const Model model = Model::load({version_2_file("glimpse.rddl")});
  PlanOptions options = small_networks(std::nullopt);
  options.network.window = 1;
  Planner planner(model, options);
  planner.improve({.epochs = 1500});
  // With no memory it would lose 1 / 3 in each of the last three steps.
  CHECK(planner.policy().evaluate().mean > -0.1);
}

TEST_CASE("A network of version 2 reads the action before, even when a step is asked for again", "[policy]") {
  Policy policy = Policy::load(Model::load({version_2_file("glimpse.rddl")}), version_2_file("network.json"));
  for (const double target : {0.5, -0.5}) {
    CHECK(policy.act(0, {})[0] == Approx(0).margin(0.1));
    const double first = policy.act(1, std::array{target})[0];
    CHECK(first == Approx(target).margin(0.1));
    CHECK(policy.act(1, std::array{target})[0] == first);
    CHECK(Policy(policy).act(2, std::array{0.0})[0] == Approx(target).margin(0.1));
  }
}

} // namespace gradplan::testing
