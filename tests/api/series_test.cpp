#include "core/files.hpp"
#include "support/allocations.hpp"
#include "support/device_groups.hpp"
#include "support/environment.hpp"
#include "support/gpu.hpp"
#include "support/paths.hpp"
#include "support/planning.hpp"
#include "support/policies.hpp"
#include "support/tracking.hpp"

#include "planner/agents/agent.hpp"

#include <gradplan/many.hpp>

#include <catch2/catch.hpp>

#include <array>
#include <set>

namespace gradplan::testing {
namespace {

constexpr std::array kAtRest{0.0};

void check_goals(const Planned& planned, const std::vector<double>& goals, double margin = 0.02) {
  for (int step = 0; step < std::ssize(goals); ++step) {
    CHECK(planned.action(step)[0] == Approx(goals[step]).margin(margin));
  }
}

PlanOptions receding_options(int look_ahead, std::optional<std::int64_t> epochs = std::nullopt) {
  PlanOptions options = cpu_options(Mode::Online, epochs);
  options.receding = true;
  options.look_ahead = look_ahead;
  return options;
}

/// A sparse matrix of which one zero is a series, a threshold, a long run of like terms, and a termination.
Model mixed_series() {
  std::string run = "0";
  for (int term = 0; term < 150; ++term) {
    run += " + 0.01 * abs[y(@a) - (" + std::string(term % 2 == 0 ? "LEVEL" : "FLOW(@b, @a)") + " + " +
           std::to_string(term % 3) + ")]";
  }
  const Model model = model_of(R"(
    types { place : {@a, @b, @c}; };
    pvariables {
      FLOW(place, place) : {non-fluent, real, default = 0}; LEVEL : {non-fluent, real, default = 0};
      y(place) : {state-fluent, real, default = 1}; u : {action-fluent, real, default = 0};
    };
    cpfs { y'(?p) = u + y(?p) + sum_{?q : place} FLOW(?q, ?p) * y(?q); };
    reward = (if (LEVEL > 1) then y(@a) else -y(@c)) + )" +
                                   run + R"( - 1.5;
    termination { LEVEL > 6; };)",
                               "non-fluents { FLOW(@a, @c) = 2; }; horizon = 9;");
  return model.with_series({{model.index(Vector::NonFluent, "FLOW(b,a)"), {0, 0.5, 0, -1}},
                            {model.index(Vector::NonFluent, "LEVEL"), {0, 2, 1, 3, 7}}});
}

double mixed_series_return() {
  const std::array flows{0.0, 0.5, 0.0, -1.0};
  const std::array levels{0.0, 2.0, 1.0, 3.0};
  double total = 0;
  double a = 1;
  double c = 1;
  for (int step = 0; step < 4; ++step) {
    total += (levels[step] > 1 ? a : -c) - 1.5;
    for (int term = 0; term < 150; ++term) {
      total += 0.01 * std::abs(a - (term % 2 == 0 ? levels : flows)[step] - term % 3);
    }
    c += 2 * a;
    a += flows[step];
  }
  return total;
}

void check_device(DeviceKind device) {
  Simulator simulator(mixed_series(), {.device = device});
  CHECK(simulator.evaluate(Baseline::Noop).mean == Approx(mixed_series_return()).epsilon(1e-5));
  CHECK(simulator.step_at(1, std::array{1.0, 4.0, 1.0}, kAtRest).next[0].mean == 3);
  CHECK(simulator.step_at(2'000'000'000, std::array{1.0, 4.0, 1.0}, kAtRest).next[0].mean == -3);
  CHECK(simulator.evaluate(Baseline::Noop).mean == Approx(mixed_series_return()).epsilon(1e-5));

  PlanOptions options = receding_options(2, 300);
  options.execution.device = device;
  Planner planner(tracking(), options);
  CHECK(planner.act(1, kAtRest)[0] == Approx(-2).margin(0.03));
  planner.forecast(2, kGoal, std::vector(5000, 0.25));
  CHECK(planner.act(2, kAtRest)[0] == Approx(0.25).margin(0.03));
}

void check_network(DeviceKind device) {
  PlanOptions options = cpu_options(Mode::Offline, device == DeviceKind::Reference ? 300 : 600);
  options.execution.device = device;
  options.policy = PolicyKind::Network;
  options.network.hidden = {8};
  check_goals(plan_and_play(tracking(), options), {1, -2, 3, 0.5}, 0.3);
}

} // namespace

TEST_CASE("Series reach the kernels and the interpreter", "[series][kernels]") {
  const DeviceKind device = GENERATE(DeviceKind::Cpu, DeviceKind::Reference);
  check_device(device);
  check_network(device);
}

TEST_CASE("Series reach a GPU's kernels", "[series][gpu][kernels]") {
  SKIP_WITHOUT_GPU();
  check_device(DeviceKind::Gpu);
}

// It trains for too long to run under the sanitizers.
TEST_CASE("A network on a GPU follows a series", "[series][gpu]") {
  SKIP_WITHOUT_GPU();
  check_network(DeviceKind::Gpu);
}

TEST_CASE("Every mode follows a series", "[series]") {
  const auto [mode, epochs] = GENERATE(table<Mode, std::optional<std::int64_t>>(
      {{Mode::Offline, {}}, {Mode::Offline, 500}, {Mode::Online, {}}, {Mode::Hindsight, 500}}));
  const Model model = tracking().with_series({{kLimit, {5, 5, 2, 5}}});
  check_goals(plan_and_play(model, cpu_options(mode, epochs)), {1, -2, 2, 0.5}, 0.05);
}

TEST_CASE("An invariant reads a series at the step of its state", "[series]") {
  const Planned planned = plan_and_play(tracking().with_series({{kFloor, {-9, -9, 1.5, -9, -9}}}));
  check_goals(planned, {1, 1.5, 3, 0.5});
  CHECK(planned.evaluation.invariant_violations == 0);
}

TEST_CASE("The battery's week is solved to its optimum", "[series]") {
  const Model model = Model::load({example_file("battery.rddl")});
  const Planned planned =
      plan_and_play(model.with_series(model.read_series(Source::read(example_file("battery.csv")))));
  CHECK(planned.evaluation.mean == Approx(-2.26080455).epsilon(1e-6)); // HiGHS's; see bench/control_loop.py.
  CHECK(planned.statistics.status == Status::Converged);
  CHECK(planned.warnings.empty());
}

TEST_CASE("A series that ends early holds its last value, with one warning", "[series]") {
  const Planned planned = plan_and_play(tracking({1, 2}), cpu_options(GENERATE(Mode::Offline, Mode::Online)));
  check_goals(planned, {1, 2, 2, 2});
  REQUIRE(planned.warnings.size() == 1);
  CHECK_THAT(planned.warnings[0], Catch::Contains("'GOAL' ends at step 1"));
  const Planned constant = plan_and_play(tracking().with_non_fluent("GOAL", 4));
  check_goals(constant, {4, 4, 4, 4});
  CHECK(constant.warnings.empty());
  const Model sent = tracking().with_series(tracking().with_non_fluent("GOAL", 4).series());
  CHECK(plan_and_play(sent).warnings.empty());
}

TEST_CASE("A forecast compiles and allocates nothing, whatever it crosses", "[series]") {
  const Model model =
      model_from(tracking_text("if (GOAL > 1) then u else GOAL * u")).with_series({{kGoal, {1}}});
  PlanOptions options = receding_options(3, 200);
  Planner planner(model, options);
  planner.act(0, kAtRest);
  const ScopedVariable no_cache("GRADPLAN_CACHE_DIR", "/dev/null");
  const double compiling = planner.statistics().compile_seconds;
  for (const int step : {1, 2, 3, 20'000'001, 20'000'002, 2'000'000'000}) {
    const std::array goals{step % 4 * 1.0, -1.0, 2.0};
    double action = 0;
    CHECK(allocations_in([&] {
            planner.forecast(step, kGoal, goals);
            action = planner.act(step, kAtRest)[0];
          }) == 0);
    CHECK(action == Approx(goals[0]).margin(0.05));
  }
  CHECK(planner.statistics().compile_seconds == compiling);
  CHECK(model.series()[0].values == std::vector{1.0});
}

TEST_CASE("A forecast keeps the earlier steps, and outlives an update", "[series]") {
  Planner planner(tracking(), cpu_options());
  CHECK(planner.act(0, kAtRest)[0] == Approx(1).margin(1e-3));
  planner.forecast(1, kGoal, std::array{4.0, -4.0});
  CHECK(planner.act(1, kAtRest)[0] == Approx(4).margin(1e-3));
  CHECK(planner.model().series()[0].values == std::vector{1.0, 4.0, -4.0});
  planner.update(planner.model().with_series({{kLimit, {5, 5, 5, -4.5}}}));
  CHECK(planner.act(2, kAtRest)[0] == Approx(-4).margin(1e-3));
  CHECK(planner.act(3, kAtRest)[0] == Approx(-4.5).margin(1e-3));
}

TEST_CASE("An update can bring the first series, or take the last away", "[series]") {
  const Model constant = model_from(tracking_text());
  Planner planner(constant, receding_options(2));
  CHECK(planner.act(0, kAtRest)[0] == Approx(0).margin(1e-3));
  planner.update(tracking());
  CHECK(planner.act(1, kAtRest)[0] == Approx(-2).margin(1e-3));
  planner.update(constant);
  CHECK(planner.act(2, kAtRest)[0] == Approx(0).margin(1e-3));
}

TEST_CASE("A wrong series or forecast is refused, and changes nothing", "[series]") {
  using Catch::Contains;
  Planner planner(tracking(), cpu_options());
  CHECK_THAT(error_from([&] { planner.forecast(0, kLimit, kAtRest); }, Error::Kind::Usage),
             Contains("'LIMIT' is not among"));
  CHECK_THAT(error_from([&] { planner.forecast(0, 99, kAtRest); }, Error::Kind::Usage),
             Contains("no position 99"));
  CHECK_THAT(error_from([&] { planner.forecast(0, kGoal, {}); }), Contains("no value"));
  CHECK_THAT(error_from([&] { planner.forecast(-1, kGoal, kAtRest); }), Contains("outside the steps"));
  CHECK_THAT(error_from([&] { planner.forecast(0, kGoal, std::array{2.0, std::nan("")}); }),
             Contains("not finite"));
  CHECK_THAT(
      error_from([&] { planner.forecast(0, kGoal, std::vector<double>(5'000'000)); }, Error::Kind::Resource),
      Contains("limit"));
  CHECK(planner.model().series()[0].values == tracking().series()[0].values);
  const Model counted = model_from(tracking_text("u", "COUNT : {non-fluent, int, default = 1};"));
  CHECK_THAT(error_from([&] { return counted.with_series({{3, {1}}}); }), Contains("not of a real"));
}

TEST_CASE("A graph forgets what an earlier forecast said", "[series][closed-loop]") {
  const Model model = model_of(R"(
    pvariables {
      PRICE : {non-fluent, real, default = 0};
      held : {state-fluent, bool, default = true}; sell : {action-fluent, bool, default = false};
    };
    cpfs { held' = held ^ ~sell ^ Bernoulli(0.9); };
    reward = PRICE * (held ^ sell);)",
                               "horizon = 4;");
  Planner planner(model.with_series({{0, {1, 1, 9, 1}}}), cpu_options(Mode::Online));
  const std::array held{1.0};
  CHECK(planner.act(0, held)[0] == 0);
  CHECK(planner.statistics().method == "graph-search");
  planner.forecast(1, 0, std::array{2.0, 1.0, 1.0});
  CHECK(planner.act(1, held)[0] == 1);
}

TEST_CASE("A belief weighs an observation by the series of the step that made it", "[series][belief]") {
  const Model model = model_of(R"(
    pvariables {
      BIAS : {non-fluent, real, default = 0};
      x : {state-fluent, real, default = 0}; seen : {observ-fluent, real}; u : {action-fluent, real, default = 0};
    };
    cpfs { x' = Normal(0, 4); seen = Normal(x' + BIAS, 0.01); };
    reward = -pow[u - x, 2];
    action-preconditions { u >= -5; u <= 5; };)");
  Planner planner(model.with_series({{0, {10, 20, 30}}}), receding_options(2, 300));
  planner.act(0, {});
  CHECK(planner.act(1, std::array{11.0})[0] == Approx(1).margin(0.2));
  planner.forecast(2, 0, std::array{-7.0, -7.0});
  CHECK(planner.act(2, std::array{19.0})[0] == Approx(-1).margin(0.2));
  CHECK(planner.act(3, std::array{-5.0})[0] == Approx(2).margin(0.2));
  planner.update(model.with_non_fluent("BIAS", 50));
  planner.update(model.with_non_fluent("BIAS", 100));
  CHECK(planner.act(4, std::array{-8.0})[0] == Approx(-1).margin(0.2));
  CHECK(planner.act(5, std::array{102.0})[0] == Approx(2).margin(0.2));
}

TEST_CASE("Updates do not make a belief draw the same noise again", "[series][belief]") {
  const Model model = model_of(R"(
    pvariables {
      COST : {non-fluent, real, default = 1};
      x : {state-fluent, real, default = 0}; seen : {observ-fluent, bool}; u : {action-fluent, real, default = 0};
    };
    cpfs { x' = Normal(0, 1); seen = Bernoulli(0.5); };
    reward = -COST * pow[u - x, 2];)");
  Planner planner(model, receding_options(2, 10));
  std::set<double> particles;
  for (int step = 0; step < 5; ++step) {
    planner.update(model);
    planner.act(step, std::array{0.0});
    particles.insert(planner.expected_plan().trajectory.steps.at(0).state.at(0));
  }
  CHECK(particles.size() == 5);
}

TEST_CASE("Shards get each new forecast", "[series][shards]") {
  PlanOptions options = receding_options(2, 300);
  options.execution.device = DeviceKind::Gpu;
  options.execution.gpus = {0, 0};
  options.samples = 2;
  const std::atomic<bool> cancelled = false;
  const Model model = model_from(tracking_text("u + Normal(0, 1)")).with_series({{kGoal, {1}}});
  const auto agent = make_agent(model, options, {cancelled, cpu_for_gpu});
  REQUIRE(agent->statistics().shares.size() == 2);
  agent->act(0, kAtRest);
  agent->forecast(1, kGoal, std::array{-3.0, -3.0});
  CHECK(agent->act(1, kAtRest)[0] == Approx(-3).margin(0.1));
}

TEST_CASE("Packed instances each have their own series", "[series]") {
  ManyPlanner planner({.plan = cpu_options(Mode::Offline, 500)});
  std::array<double, 3> last{};
  planner.solve(
      3, [](std::size_t index) { return Instance(tracking({0, 0, 0, static_cast<double>(index)})); },
      [&](const InstanceResult& result) {
        last.at(result.index) = result.evaluation.trajectories.at(0).steps.at(3).action[0];
      });
  CHECK(last[1] == Approx(1).margin(0.03));
  CHECK(last[2] == Approx(2).margin(0.03));
}

TEST_CASE("A saved network reads a window of the series that it is given", "[series][policy]") {
  // Its one output is 10 times this step's goal, and the next one's.
  Policy policy = Policy::load(tracking({0.1, 0.2, -0.3}), version_2_file("series-network.policy"));
  CHECK(policy.act(0, kAtRest)[0] == Approx(1.2));
  CHECK(policy.act(2, kAtRest)[0] == Approx(-3.3));
  policy.forecast(1, kGoal, std::array{0.4, 0.5});
  CHECK(policy.act(1, kAtRest)[0] == Approx(4.5));
  const ScratchFolder folder;
  policy.save(folder.path() / "again");
  CHECK(Policy::load(policy.model(), folder.path() / "again").act(1, kAtRest)[0] == Approx(4.5));
  CHECK_THAT(policy.warnings().at(0), Catch::Contains("'GOAL' ends at step 2"));
  policy.update(policy.model().with_non_fluent("GOAL", 1).with_series({{kLimit, {5, 5, 5, 5}}}));
  CHECK(policy.warnings().empty());
  policy.update(model_from(tracking_text()).with_non_fluent("GOAL", 0.1));
  CHECK_THAT(policy.warnings().at(0), Catch::Contains("'GOAL', which is a constant here"));
  CHECK(policy.act(1, kAtRest)[0] == Approx(1.1));
}

TEST_CASE("A value function that has learned a series is saved whole", "[series][value]") {
  PlanOptions options = cpu_options(Mode::Offline, 100);
  options.policy = PolicyKind::Value;
  const Model model =
      model_from(tracking_text("x + u + Normal(0, 1)")).with_series({{kGoal, {1, -2, 3, 0.5}}});
  Planner planner(model, options);
  const double mean = planner.evaluate({.episodes = 20}).mean;
  CHECK(mean > -1);
  const ScratchFolder folder;
  planner.policy().save(folder.path() / "value");
  CHECK(Policy::load(model, folder.path() / "value").evaluate(0, {.episodes = 20}).mean == Approx(mean));
}

} // namespace gradplan::testing
