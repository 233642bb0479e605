#include "support/allocations.hpp"
#include "support/models.hpp"
#include "support/paths.hpp"
#include "support/planning.hpp"
#include "support/problems.hpp"

#include <catch2/catch.hpp>

#include <array>
#include <atomic>
#include <cmath>
#include <thread>

namespace gradplan::testing {
namespace {

using Catch::Contains;

/// Saving costs now and pays only at the next step, so a plan's last step saves nothing, and the others
/// half of `x`.
Model saver(const std::string& horizon = "3") {
  return model_of(R"(
    pvariables {
      x : { state-fluent, real, default = 1 };
      due : { state-fluent, real, default = 0 };
      save : { action-fluent, real, default = 0 };
    };
    cpfs { x' = x; due' = x * save; };
    reward = due - save * save;
    action-preconditions { abs[save] <= 2; };)",
                  "horizon = " + horizon + ";");
}

constexpr std::array kUsual{1.0, 0.0};

Budget epochs(std::int64_t count) {
  return {.epochs = count, .seconds = {}};
}

} // namespace

TEST_CASE("A receding horizon never comes closer", "[planner]") {
  PlanOptions options = cpu_options(Mode::Online, 200);
  CHECK(Planner(saver(), options).act(2, kUsual)[0] == Approx(0).margin(0.01));
  options.receding = true;
  options.look_ahead = GENERATE(2, 7);
  Planner planner(saver(GENERATE("3", "pos-inf")), options);
  for (const int step : {0, 1, 2, 3, 3, 1000, 2'000'000'000}) {
    CHECK(planner.act(step, kUsual)[0] == Approx(0.5).margin(0.01));
  }
  options.mode = Mode::Offline;
  CHECK_THAT(error_from([&] { return Planner(saver(), options); }, Error::Kind::Usage), Contains("receding"));
}

TEST_CASE("Each decision can have its own budget", "[planner]") {
  PlanOptions options = cpu_options(Mode::Online, 100);
  options.step_budget = [](int step) { return epochs(30 - 10 * step); };
  Planner planner(saver(), options);
  planner.evaluate();
  CHECK(planner.statistics().epochs == 30 + 20 + 10);
  planner.act(0, kUsual, epochs(7));
  planner.act(1, kUsual);
  CHECK(planner.statistics().epochs == 7 + 20);
  CHECK_THAT(error_from([&] { planner.act(2, kUsual, epochs(-1)); }, Error::Kind::Usage), Contains("epochs"));
}

TEST_CASE("A decision goes on from the last plans, unless it is to start cold", "[planner]") {
  PlanOptions options = cpu_options(Mode::Online, 200);
  options.warm_start = GENERATE(true, false);
  Planner planner(saver(), options);
  planner.act(0, kUsual);
  CHECK(planner.act(1, kUsual, epochs(0))[0] == Approx(options.warm_start ? 0.5 : 0).margin(0.01));
}

TEST_CASE("Thinking ahead about a state prepares its action", "[planner]") {
  Planner planner(saver(), cpu_options(GENERATE(Mode::Offline, Mode::Online, Mode::Hindsight), 0));
  CHECK(planner.act(0, kUsual)[0] == 0);
  const std::array expected{3.0, 0.0};
  CHECK(planner.improve(1, expected, epochs(300)).step == 1);
  CHECK(planner.act(1, std::array{3.01, 0.0})[0] == Approx(1.5).margin(0.01));
}

TEST_CASE("A decision that another thread cancels is followed by a whole one", "[planner]") {
  PlanOptions options = cpu_options(Mode::Online, 200);
  std::atomic<bool> is_planning = false;
  options.on_progress = [&](const Progress&) { is_planning = true; };
  Planner planner(saver(), options);
  std::thread watchdog([&] {
    while (!is_planning) {
      std::this_thread::yield();
    }
    planner.cancel();
  });
  CHECK(std::abs(planner.act(0, kUsual, {.epochs = {}, .seconds = 1e6})[0]) <= 2);
  watchdog.join();
  CHECK(planner.improve(epochs(10)).epochs == 0);

  planner.resume();
  const std::int64_t before = planner.statistics().epochs;
  CHECK(planner.act(1, std::array{2.0, 0.0})[0] == Approx(1).margin(0.01));
  CHECK(planner.statistics().epochs == before + 200);
}

TEST_CASE("Acting allocates nothing after the first decision", "[planner]") {
  const auto [mode, budget] =
      GENERATE(table<Mode, Budget>({{Mode::Offline, epochs(20)},
                                    {Mode::Online, epochs(20)},
                                    {Mode::Hindsight, epochs(20)},
                                    {Mode::Online, {.epochs = {}, .seconds = 0.003}}}));
  const auto [discrete, samples] = GENERATE(table<bool, int>({{false, 0}, {false, 64}, {true, 0}}));
  CAPTURE(mode, budget.epochs.has_value(), discrete, samples);
  const Model model = discrete ? workshop(3) : Model::load({example_file("reservoirs.rddl")});
  PlanOptions options = cpu_options(mode);
  options.budget = budget;
  options.samples = samples;
  options.horizon = 14;
  options.execution.threads = 2;
  Planner planner(model, options);
  const std::vector<Step> episode = Simulator(model, {.device = DeviceKind::Reference, .on_warning = {}})
                                        .evaluate(Baseline::Random, options.horizon, {.episodes = 1})
                                        .trajectories[0]
                                        .steps;
  REQUIRE(std::ssize(episode) == options.horizon);
  planner.act(0, episode[0].state);
  const std::int64_t allocated = allocations_in([&] {
    for (int step = 1; step < 3 * options.horizon; ++step) {
      planner.act(step % options.horizon, episode[step % options.horizon].state);
    }
  });
  CHECK(allocated == 0);
}

TEST_CASE("A trained network's planner allocates nothing either", "[planner]") {
  const bool discrete = GENERATE(false, true);
  const Model model = discrete ? workshop(3) : Model::load({example_file("reservoirs.rddl")});
  PlanOptions options = cpu_options(Mode::Offline, 20);
  options.policy = PolicyKind::Network;
  options.network.hidden = {8};
  Planner planner(model, options);
  const std::vector<Step> episode = planner.evaluate({.episodes = 1}).trajectories[0].steps;
  REQUIRE(episode.size() > 1);
  planner.act(0, episode[0].state);
  const std::int64_t allocated = allocations_in([&] {
    for (int step = 1; step < std::ssize(episode); ++step) {
      planner.act(step, episode[step].state);
    }
  });
  CHECK(allocated == 0);
}

TEST_CASE("A control loop stays on course for 100,000 decisions, in the same memory", "[planner]") {
  PlanOptions options = cpu_options(Mode::Online, 1);
  options.receding = true;
  options.plans = 4;
  options.learning_rate = 0.01;
  Planner planner(saver(), options);
  planner.act(0, kUsual);
  double saved = 0;
  const std::int64_t allocated = allocations_in([&] {
    for (int step = 1; step <= 100'000; ++step) {
      saved += planner.act(step, kUsual)[0];
    }
  });
  CHECK(allocated == 0);
  CHECK(saved > 0);
}

TEST_CASE("Updates leave no memory behind", "[planner]") {
  const Model model = Model::load({example_file("navigation.rddl")});
  Planner planner(model, cpu_options(Mode::Online, 1));
  const auto held_after = [&](int updates) {
    for (int update = 0; update < updates; ++update) {
      planner.update(model.with_non_fluent("MOORING(east)", update + 1));
      planner.act(0, model.initial_state());
    }
    return allocated_bytes();
  };
  const std::int64_t early = held_after(3);
  // The allocator rounds sizes up, by amounts that vary. A planner holds a hundred times this.
  CHECK(held_after(30) - early < 2048);
}

} // namespace gradplan::testing
