#include "planner/search/batch_size.hpp"

#include "planner/pack/episode_scorer.hpp"
#include "support/planning.hpp"
#include "support/searches.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {

TEST_CASE("There are fewer plans where a few epochs of all would not fit", "[planner]") {
  const Task task(checked_model(bowl()), true);
  PlanOptions options{.mode = Mode::Online, .horizon = 100, .budget = {.seconds = 0.1}};
  // Four epochs over two steps.
  const auto plans = [&](double epoch) { return affordable_plans(Setup(task, options), {.epoch = epoch}); };
  CHECK(plans(1e-4) == 32);
  CHECK(plans(1e-3) == 8);
  CHECK(plans(1) == 1);
  options.mode = Mode::Offline;
  CHECK(plans(1e-4) == 2);
  options.plans = 32;
  CHECK(plans(1) == 32);
  options.plans = 0;
  options.budget.epochs = 10;
  CHECK(plans(1) == 32);
}

TEST_CASE("A decision that is too short for the usual plans is still planned", "[planner]") {
  const std::atomic<bool> cancelled = false;
  const FakeClock clock(1e-3);
  PlanOptions options = cpu_options(Mode::Online);
  options.budget.seconds = 0.005;
  const Model model = bowl();
  const std::unique_ptr<Agent> agent = make_agent(model, options, {cancelled, open_backend, clock});
  CHECK(agent->statistics().plans == 1);
  CHECK(agent->act_within(0, std::vector{0.0}, {.seconds = 0.5})[0] > 0);
}

TEST_CASE("A time limit has fewer of a large network, or none if one cannot train", "[planner]") {
  const std::atomic<bool> cancelled = false;
  FakeClock clock;
  std::string warnings;
  PlanOptions options = cpu_options();
  options.policy = PolicyKind::Network;
  options.network.hidden = {1024, 1024};
  options.execution.on_warning = [&](const std::string& message) { warnings += message; };
  options.on_progress = [&](const Progress&) { clock.advance(1); };
  const std::unique_ptr<Agent> agent = make_agent(bowl(), options, {cancelled, open_backend, clock});
  CHECK(agent->improve({.seconds = 0.01}).epochs == 0);
  CHECK_THAT(warnings, Catch::Contains("too short"));
  const std::int64_t epochs = agent->improve({.seconds = 0.2}).epochs;
  CHECK(epochs > 0);
  CHECK(agent->statistics().rollout_steps == 3 * epochs);
}

TEST_CASE("Scoring is cut short in proportion to the time, unless episodes or epochs are fixed",
          "[planner]") {
  const std::atomic<bool> cancelled = false;
  const FakeClock clock(0.1);
  const PlannerContext context{cancelled, open_backend, clock};
  const Model model = bowl("Normal(0, 1)");
  const auto episodes = [&](Budget budget, int wanted) {
    PlanOptions options = cpu_options();
    options.budget = budget;
    return EpisodeScorer(context)
        .evaluate(model, *make_agent(model, options, context), {.episodes = wanted})
        .episodes;
  };
  CHECK(episodes({.seconds = 0.1}, 0) < 10);
  CHECK(episodes({.seconds = 10}, 0) == Approx(50).margin(3));
  CHECK(episodes({.seconds = 0.1}, 70) == 70);
  CHECK(episodes({.epochs = 1}, 0) == 100);
}

TEST_CASE("Plans that no epoch fits are drawn only when a later budget needs them", "[planner]") {
  const std::atomic<bool> cancelled = false;
  const FakeClock clock(1e-2);
  std::string warnings;
  PlanOptions options = cpu_options();
  options.plans = 4;
  options.execution.on_warning = [&](const std::string& message) { warnings += message; };
  const auto agent_with = [&](double seconds) {
    options.budget.seconds = seconds;
    return make_agent(bowl(), options, {cancelled, open_backend, clock});
  };
  const auto plan_of = [](const Agent& agent) {
    return std::get<StepPlan>(agent.policy().content).parameters;
  };
  const std::unique_ptr<Agent> hurried = agent_with(1e-4);
  CHECK(hurried->improve(options.budget).epochs == 0);
  CHECK_THAT(warnings, Catch::Contains("too short"));
  CHECK(plan_of(*hurried) == std::vector{0.0, 0.0, 0.0});

  const std::unique_ptr<Agent> usual = agent_with(100);
  for (Agent* agent : {hurried.get(), usual.get()}) {
    CHECK(agent->improve({.epochs = 20}).epochs == 20);
  }
  CHECK(plan_of(*hurried) == plan_of(*usual));
  CHECK(plan_of(*hurried)[0] > 0);
}

} // namespace gradplan::testing
