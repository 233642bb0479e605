#include "support/expressions.hpp"
#include "support/gpu.hpp"
#include "support/models.hpp"
#include "support/planning.hpp"
#include "support/problems.hpp"

#include <catch2/catch.hpp>

#include <cmath>
#include <numbers>

namespace gradplan::testing {
namespace {

using Catch::Contains;
using Catch::StartsWith;

/// One real action between -2 and 2, and one state, whose next value is on line 3.
Model line(const std::string& next, const std::string& reward, int horizon, const std::string& start = "0") {
  return model_of("pvariables { x : { state-fluent, real, default = " + start +
                      " }; u : { action-fluent, real, default = 0 }; };\n"
                      "action-preconditions { u >= -2; u <= 2; };\n"
                      "cpfs { x' = " +
                      next + "; };\nreward = " + reward + ";",
                  "horizon = " + std::to_string(horizon) + ";");
}

Model regulator(const std::string& noise = "0") {
  return line("x + u + " + noise, "-x' * x' - u * u", 5, "1");
}

/// The cost to go is p x^2, by Riccati's recursion; noise adds a constant that feedback cannot remove.
double regulator_optimum(double variance = 0) {
  double p = 0;
  double constant = 0;
  for (int step = 0; step < 5; ++step) {
    constant += (1 + p) * variance;
    p = (1 + p) / (2 + p);
  }
  return -p - constant;
}

double first_action(const Model& model, const PlanOptions& options) {
  return Planner(model, options).act(0, model.initial_state())[0];
}

} // namespace

TEST_CASE("Every mode reaches a regulator's optimum", "[planner]") {
  const Mode mode = GENERATE(Mode::Offline, Mode::Online, Mode::Hindsight);
  const DeviceKind device = GENERATE(DeviceKind::Reference, DeviceKind::Cpu);
  CAPTURE(mode, device);
  PlanOptions options = cpu_options(mode, 300);
  options.execution.device = device;
  CHECK(plan_legally(regulator(), options).mean == Approx(regulator_optimum()).epsilon(1e-3));
}

TEST_CASE("The GPU reaches a regulator's optimum", "[gpu][planner]") {
  SKIP_WITHOUT_GPU();
  PlanOptions options = cpu_options(GENERATE(Mode::Online, Mode::Hindsight), 300);
  options.execution.device = DeviceKind::Gpu;
  CHECK(plan_legally(regulator(), options).mean == Approx(regulator_optimum()).epsilon(1e-3));
}

TEST_CASE("Replanning earns what feedback can, and an open loop cannot", "[planner]") {
  const Model model = regulator("Normal(0, 0.25)");
  const Evaluation closed =
      plan_legally(model, cpu_options(GENERATE(Mode::Online, Mode::Hindsight), 60), 300);
  CHECK(std::abs(closed.mean - regulator_optimum(0.25)) < 4 * closed.standard_error);
  // Unanswered, the variance adds up: 1, 2, ... 5 times that of a step.
  const Evaluation open = plan_legally(model, cpu_options(Mode::Offline, 200), 2000);
  CHECK(std::abs(open.mean - (regulator_optimum() - 15 * 0.25)) < 4 * open.standard_error);
}

TEST_CASE("Hindsight scenarios share their first action", "[planner]") {
  // Alone, each scenario would match its own draw, which lies between 0 and 2.
  PlanOptions options = cpu_options(Mode::Hindsight, 300);
  options.plans = 256;
  options.execution.seed = GENERATE(1, 2, 3);
  CHECK(first_action(line("x", "-pow[u - Uniform(0, 2), 2]", 1), options) == Approx(1).margin(0.15));
}

TEST_CASE("A discount shapes the plan", "[planner]") {
  const Model model = model_of(R"(
    pvariables { x : { state-fluent, real, default = 0.0 }; u : { action-fluent, real, default = 0.0 }; };
    cpfs { x' = u; };
    reward = x - u * u;)",
                               "horizon = 2; discount = 0.5;");
  CHECK(first_action(model, cpu_options(Mode::Offline, 300)) == Approx(0.25).margin(0.01));
}

TEST_CASE("Each risk objective stakes what its definition asks for", "[planner]") {
  // The return is normal with mean u - u^2 / 4 and variance u^2. The worse half of a standard normal
  // has the mean -sqrt(2 / pi).
  const auto [objective, stake] = GENERATE(table<Objective, double>({
      {{Objective::Kind::Mean, 0}, 2},
      {{Objective::Kind::MeanVariance, 0.75}, 0.5},
      {{Objective::Kind::Entropic, 0.5}, 1},
      {{Objective::Kind::Cvar, 0.5}, 2 * (1 - std::sqrt(2 / std::numbers::pi))},
  }));
  CAPTURE(objective.kind);
  PlanOptions options = cpu_options(Mode::Offline, 400);
  options.objective = objective;
  options.samples = 512;
  CHECK(first_action(line("x", "u * Normal(1, 1) - u * u / 4", 1), options) == Approx(stake).margin(0.12));
}

TEST_CASE("A plan is never worse than doing nothing", "[planner]") {
  // Every gradient leads away from the prize for standing still.
  const Model model = line("x + u", "30 * (u == 0) + x'", 4);
  const Mode mode = GENERATE(Mode::Offline, Mode::Online);
  CHECK(plan_legally(model, cpu_options(mode, GENERATE(0, 1, 100))).mean == 120);
}

TEST_CASE("A last action that no reward sees is the default", "[planner]") {
  const PlanOptions options = cpu_options(GENERATE(Mode::Offline, Mode::Online), 100);
  const std::vector<Step> steps = plan_legally(line("x + u", "x", 3), options).trajectories[0].steps;
  CHECK(steps[1].action[0] == 2);
  CHECK(steps[2].action[0] == 0);
}

TEST_CASE("Hindsight planning reports a return", "[planner]") {
  PlanOptions options = cpu_options(Mode::Hindsight, 300);
  double reported = 0;
  options.on_progress = [&](const Progress& progress) { reported = progress.best_return; };
  first_action(regulator(), options);
  CHECK(reported == Approx(regulator_optimum()).epsilon(1e-3));
}

TEST_CASE("A flat reward is found without its gradient", "[planner]") {
  PlanOptions options = cpu_options();
  options.relax = false;
  CHECK(plan_legally(line("x + u", "abs[x' - 3] < 0.1", 4), options).mean == 3);
}

TEST_CASE("Plans that turn NaN are restarted, with one warning that gives the line", "[planner]") {
  const std::string next = GENERATE("sqrt[u + 1]", "max[0, sqrt[u + 1]]");
  CAPTURE(next);
  std::vector<std::string> warnings;
  PlanOptions options = cpu_options(Mode::Offline, 300);
  options.execution.on_warning = [&](const std::string& warning) { warnings.push_back(warning); };
  // The optimum is at u = -3/4; at -2 the reward would look better still if the NaN were dropped.
  CHECK(plan_legally(line(next, "x' - u", 2), options).mean == Approx(2.5).epsilon(1e-3));
  REQUIRE(warnings.size() == 1);
  CHECK_THAT(warnings[0], StartsWith("test.rddl:3:") && Contains("restarted"));
}

TEST_CASE("A plan does not end in a state that is not a number", "[planner]") {
  // No reward sees the last state, so the last step is tempted by u = -2.
  const double earned = plan_legally(line("sqrt[u + 1]", "x - u", 2), cpu_options(Mode::Offline, 300)).mean;
  CHECK(earned == Approx(1.25 + 1).margin(0.25));
}

TEST_CASE("A POMDP is planned offline or online, and refused in hindsight", "[planner]") {
  const Model model = model_of(R"(
    pvariables {
      x : { state-fluent, real, default = 0.0 };
      seen : { observ-fluent, real };
      u : { action-fluent, bool, default = false };
    };
    cpfs { x' = x + u; seen = Normal(x', 1); };
    reward = x;)",
                               "horizon = 3;");
  CHECK(plan_legally(model, cpu_options(Mode::Offline, 50)).mean == 3);
  CHECK(plan_legally(model, cpu_options(Mode::Online, 50)).mean == 3);
  CHECK_THAT(error_from([&] { return Planner(model, cpu_options(Mode::Hindsight, 1)); }, Error::Kind::Usage),
             Contains("POMDP"));
}

TEST_CASE("Cancelling keeps the best plan so far", "[planner]") {
  constexpr std::int64_t kEpochs = 8000;
  PlanOptions options = cpu_options(Mode::Offline, kEpochs);
  std::unique_ptr<Planner> planner;
  Progress latest;
  options.on_progress = [&](const Progress& progress) {
    latest = progress;
    planner->cancel();
  };
  planner = std::make_unique<Planner>(regulator(), options);
  const double earned = planner->evaluate().mean;
  CHECK(earned == Approx(latest.best_return).epsilon(1e-5));
  CHECK(latest.best_return > -1);
  CHECK(planner->statistics().epochs < kEpochs);
  CHECK(planner->improve({.epochs = 10, .seconds = {}}).epochs == 0);
}

TEST_CASE("A seed and a number of epochs give the same bits on any number of threads", "[planner]") {
  const Model model = network(5);
  const int samples = GENERATE(1, 200);
  const auto planned = [&](int threads, std::uint64_t seed) {
    PlanOptions options = cpu_options(Mode::Offline, 40);
    options.execution.threads = threads;
    options.execution.seed = seed;
    options.plans = samples == 1 ? 70 : 1;
    options.samples = samples;
    options.ignore_invariants = true;
    Planner planner(model, options);
    const double mean = planner.evaluate().mean;
    CHECK(planner.statistics().epochs == 40);
    return mean;
  };
  const double alone = planned(1, 7);
  CHECK(planned(2, 7) == alone);
  CHECK(planned(3, 7) == alone);
  CHECK(planned(1, 8) != alone);
}

TEST_CASE("Options and states that make no sense are refused", "[planner]") {
  const Model model = regulator();
  const auto refusal = [&](const auto& change) {
    PlanOptions options = cpu_options(Mode::Offline, 1);
    options.plans = 3;
    change(options);
    return error_from([&] { return Planner(model, options); }, Error::Kind::Usage);
  };
  CHECK_THAT(refusal([](PlanOptions& o) { o.learning_rate = 0; }), Contains("learning rate"));
  CHECK_THAT(refusal([](PlanOptions& o) { o.budget.epochs = -1; }), Contains("epochs"));
  CHECK_THAT(refusal([](PlanOptions& o) { o.objective = {Objective::Kind::Cvar, 2}; }), Contains("CVaR"));
  CHECK_THAT(refusal([](PlanOptions& o) { o.batch = 4; }), Contains("batch"));

  Planner planner(model, cpu_options(Mode::Offline, 1));
  CHECK_THAT(error_from([&] { planner.act(5, model.initial_state()); }, Error::Kind::Usage),
             Contains("horizon"));
  CHECK_THAT(error_from([&] { planner.act(0, {}); }, Error::Kind::Usage), Contains("0 values"));
  CHECK_THAT(error_from([&] { planner.act(0, std::vector{std::nan("")}); }), Contains("'x'"));
}

} // namespace gradplan::testing
