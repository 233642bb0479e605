#include "planner/pack/episode_scorer.hpp"
#include "support/clocks.hpp"
#include "support/expressions.hpp"
#include "support/models.hpp"
#include "support/planning.hpp"

#include <catch2/catch.hpp>

#include <cmath>

namespace gradplan::testing {
namespace {

/// Each step earns 1, and `push` more.
Model ending_when(const std::string& conditions) {
  return model_of(R"(
    pvariables {
      height : { state-fluent, real, default = 3.0 };
      twice : { derived-fluent, real };
      push : { action-fluent, real, default = 0.0 };
    };
    cpfs { twice = 2 * height; height' = height - 1; };
    reward = 1 + push;
    action-preconditions { push >= 0; push <= 1; };
    termination { )" + conditions +
                      " };",
                  "horizon = 4;");
}

} // namespace

TEST_CASE("An episode that starts in a terminal state takes no step", "[simulator]") {
  const DeviceKind device = GENERATE(DeviceKind::Reference, DeviceKind::Cpu);
  const Model model = ending_when("twice > 5;");
  const auto check_empty = [](const Evaluation& evaluation) {
    CHECK(evaluation.mean == 0);
    CHECK(evaluation.episodes == 3);
    CHECK(evaluation.trajectories.at(0).steps.empty());
    CHECK(evaluation.trajectories.at(0).final_state == std::vector<double>{3});
  };
  Simulator simulator(model, on(device));
  check_empty(simulator.evaluate(Baseline::Noop, 0, {3}));
  check_empty(simulator.evaluate(Baseline::Random, 0, {3}));
  CHECK(simulator.step(model.initial_state(), model.default_action()).next[0].mean == 2);

  for (const Mode mode : {Mode::Offline, Mode::Online}) {
    PlanOptions options = cpu_options(mode, 5);
    options.execution.device = device;
    std::string warnings;
    options.execution.on_warning = [&](const std::string& message) { warnings += message; };
    Planner planner(model, options);
    check_empty(planner.evaluate({3}));
    CHECK_THAT(warnings, Catch::StartsWith("test.rddl:10:") && Catch::Contains("episodes take no step"));
  }
}

TEST_CASE("A draw in termination is made in the initial state and after each step", "[simulator]") {
  const DeviceKind device = GENERATE(DeviceKind::Reference, DeviceKind::Cpu);
  const Model model = ending_when("Bernoulli(0.25);");
  Simulator simulator(model, on(device));
  CHECK(simulator.step(model.initial_state(), model.default_action(), 20000).terminal ==
        Approx(0.25).margin(0.015));
  const double steps = 0.75 + std::pow(0.75, 2) + std::pow(0.75, 3) + std::pow(0.75, 4);
  CHECK(simulator.evaluate(Baseline::Noop, 0, {20000}).mean == Approx(steps).margin(0.05));
  CHECK(simulator.evaluate(Baseline::Noop).episodes > 1);

  PlanOptions options = cpu_options(Mode::Offline, 100);
  options.execution.device = device;
  CHECK(Planner(model, options).evaluate({20000}).mean == Approx(2 * steps).margin(0.1));
}

TEST_CASE("A terminal start still gives a checkpoint, and planning does not count as scoring", "[planner]") {
  const std::string condition = GENERATE("twice > 5;", "Bernoulli(0.9);", "Bernoulli(1 - height * 1e-9);");
  const Model model = ending_when(condition);
  PlanOptions options = cpu_options();
  options.policy = GENERATE(PolicyKind::Plan, PolicyKind::Network);
  options.budget = {.epochs = 5, .seconds = 100};
  options.execution.device = DeviceKind::Reference;
  FakeClock clock(1e-6);
  int checkpoints = 0;
  options.on_checkpoint = [&](const Policy& /*policy*/) {
    ++checkpoints;
    clock.advance(100);
  };
  const std::atomic<bool> cancelled = false;
  const PlannerContext context{cancelled, open_backend, clock};
  const Evaluation evaluation =
      EpisodeScorer(context).evaluate(model, *make_agent(model, options, context), {});
  REQUIRE(evaluation.trajectories.at(0).steps.empty());
  CHECK(checkpoints == 1);
  CHECK(evaluation.episodes == (condition == "twice > 5;" ? 1 : 100));
}

TEST_CASE("A draw in termination checks its parameter, unless an earlier condition holds", "[simulator]") {
  const Execution execution = on(GENERATE(DeviceKind::Reference, DeviceKind::Cpu));
  const auto score = [&](const std::string& conditions) {
    return Simulator(ending_when(conditions), execution).evaluate(Baseline::Noop).mean;
  };
  CHECK_THAT(error_from([&] { score("Bernoulli(height - 3);"); }),
             Catch::StartsWith("test.rddl:10:") && Catch::Contains("at step 0"));
  CHECK(score("height < 3; Bernoulli(height - 3);") == 1);
}

} // namespace gradplan::testing
