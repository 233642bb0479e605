#include "core/files.hpp"
#include "support/environment.hpp"
#include "support/models.hpp"
#include "support/paths.hpp"
#include "support/planning.hpp"
#include "support/problems.hpp"

#include <catch2/catch.hpp>

#include <cmath>
#include <fstream>

namespace gradplan::testing {
namespace {

using Catch::Contains;

Model boat() {
  return Model::load({example_file("navigation.rddl")});
}

Model moored_at(double east, double north) {
  return boat().with_non_fluent("MOORING(east)", east).with_non_fluent("MOORING(north)", north);
}

/// Each lever pays its weight, if it is connected, and costs its square. `LIMIT` bounds them all.
Model levers() {
  return model_of(
      R"(
    types { lever : object; colour : {@red, @green}; };
    pvariables {
      CONNECTED(lever) : { non-fluent, bool, default = false };
      WEIGHT(lever) : { non-fluent, real, default = 2 };
      TIMES : { non-fluent, int, default = 1 };
      LIMIT : { non-fluent, real, default = 5 };
      PAINT : { non-fluent, colour, default = @red };
      x : { state-fluent, real, default = 0 };
      pay(lever) : { interm-fluent, real, level = 2 };
      total : { interm-fluent, real, level = 3 };
      unit : { interm-fluent, real, level = 1 };
      pull(lever) : { action-fluent, real, default = 0 };
    };
    cpfs {
      unit = TIMES;
      pay(?l) = unit * WEIGHT(?l) * pull(?l) - pull(?l) * pull(?l);
      total = sum_{?l : lever} [CONNECTED(?l) * pay(?l)];
      x' = x;
    };
    reward = total;
    action-preconditions { forall_{?l : lever} [abs[pull(?l)] <= LIMIT]; };)",
      "objects { lever : {a, b, c}; }; non-fluents { CONNECTED(b); WEIGHT(c) = 4; }; horizon = 2;");
}

/// A compiler and a cache that can be taken away.
class Toolchain {
public:
  Toolchain() {
    std::ofstream(compiler_) << "#!/bin/sh\nexec c++ \"$@\" -O0\n";
    std::filesystem::permissions(compiler_, std::filesystem::perms::owner_all);
  }

  void remove() const {
    REQUIRE(std::filesystem::remove(compiler_));
    REQUIRE(std::filesystem::remove_all(cache_) > 0);
  }

private:
  ScratchFolder folder_;
  std::filesystem::path compiler_ = folder_.path() / "compiler";
  std::filesystem::path cache_ = folder_.path() / "cache";
  ScopedVariable named_compiler_{"GRADPLAN_CXX", compiler_.string()};
  ScopedVariable named_cache_{"GRADPLAN_CACHE_DIR", cache_.string()};
};

} // namespace

TEST_CASE("Non-fluents and intermediate fluents have names, kinds and positions", "[model]") {
  const Model model = levers();
  REQUIRE(model.size(Vector::NonFluent) == 9);
  CHECK(model.name(Vector::NonFluent, 5) == "WEIGHT(c)");
  CHECK(model.index(Vector::NonFluent, "TIMES") == 6);
  CHECK(model.kind(Vector::NonFluent, 6) == ValueKind::Int);
  CHECK(model.value_names(Vector::NonFluent, 8)[1] == "@green");
  CHECK(model.non_fluent(4) == 2);
  CHECK(model.non_fluent(5) == 4);
  REQUIRE(model.size(Vector::Intermediate) == 5);
  CHECK(model.name(Vector::Intermediate, 0) == "unit");
  CHECK(model.index(Vector::Intermediate, "pay(c)") == 3);
  CHECK(model.name(Vector::Intermediate, 4) == "total");
}

TEST_CASE("Changing non-fluents makes a new model and leaves the old one", "[model]") {
  const Model model = levers();
  // WEIGHT(c) returns to its default, and the later value of WEIGHT(a) counts.
  const Model changed = model.with_non_fluents({{8, 1}, {3, 7}, {5, 2}, {3, 9}, {0, 1}});
  std::vector<std::pair<std::size_t, double>> values;
  for (const auto [index, value] : changed.non_fluents()) {
    values.emplace_back(index, value);
  }
  CHECK(values == decltype(values){{0, 1}, {1, 1}, {3, 9}, {8, 1}});
  CHECK(model.non_fluent(3) == 2);

  const auto [name, value] = GENERATE(table<std::string, double>(
      {{"CONNECTED(a)", 2}, {"TIMES", 1.5}, {"PAINT", 2}, {"PAINT", -1}, {"LIMIT", std::nan("")}, {"x", 0}}));
  CHECK_THAT(error_from([&, name = name, value = value] { return model.with_non_fluent(name, value); }),
             Contains("'" + name + "'"));
  CHECK_THAT(error_from([&] { return model.with_non_fluents({{9, 0}}); }, Error::Kind::Usage),
             Contains("9 non-fluents"));
}

TEST_CASE("A huge table of non-fluents costs only its entries", "[model]") {
  const Model model = model_of(R"(
    types { node : object; };
    pvariables { LINK(node, node, node, node) : { non-fluent, real, default = 0 }; };
    reward = 0;)",
                               "objects { node : {" + object_list(1000) + "}; };")
                          .with_non_fluent("LINK(o999,o0,o0,o1)", 0.5);
  CHECK(model.size(Vector::NonFluent) == 1'000'000'000'000);
  REQUIRE(model.non_fluents().size() == 1);
  CHECK(model.non_fluents()[0].index == 999'000'000'001);
  CHECK(model.non_fluent(999'000'000'001) == 0.5);
}

TEST_CASE("A moved goal is reached with no compiler and no cache", "[planner]") {
  const Toolchain toolchain;
  PlanOptions options = cpu_options(Mode::Online, 30);
  options.execution.device = DeviceKind::Auto;
  options.receding = true;
  options.look_ahead = 8;
  Planner planner(boat(), options);
  toolchain.remove();
  options.execution.device = DeviceKind::Cpu;
  REQUIRE_THAT(error_from([&] { return Planner(boat(), options); }, Error::Kind::Resource),
               Contains("GRADPLAN_CXX"));

  Simulator world(boat(), {.device = DeviceKind::Reference, .on_warning = {}});
  std::vector<double> state{0, 0};
  int step = 0;
  // Zeros, ones and equal values are what a compiler would like to fold.
  for (const auto& [east, north] : {std::pair{-3.0, 2.0}, {0, 0}, {1, 1}, {0, -4}}) {
    planner.update(moored_at(east, north).with_non_fluent("CENTRE(reeds,east)", east));
    for (const int end = step + 15; step < end; ++step) {
      const TransitionSample next = world.step(state, planner.act(step, state));
      state = {next.next[0].mean, next.next[1].mean};
    }
    CHECK(std::hypot(state[0] - east, state[1] - north) < 0.1);
  }
}

TEST_CASE("A network follows a moved goal with no compiler and no cache", "[planner]") {
  const Model model = model_of(R"(
    pvariables {
      GOAL : { non-fluent, real, default = 1 };
      x : { state-fluent, real, default = 0 };
      u : { action-fluent, real, default = 0 };
    };
    cpfs { x' = x + u; };
    reward = -pow[x' - GOAL, 2];
    action-preconditions { abs[u] <= 2; };)",
                               "horizon = 2;");
  const Toolchain toolchain;
  PlanOptions options = cpu_options(Mode::Offline, 300);
  options.policy = PolicyKind::Network;
  options.network.hidden = {4};
  Planner planner(model, options);
  toolchain.remove();
  const double first = planner.act(0, model.initial_state())[0];
  CHECK(first == Approx(1).margin(0.1));
  planner.update(model.with_non_fluent("GOAL", -0.5));
  CHECK(planner.policy().act(0, model.initial_state())[0] == Approx(first).margin(1e-5));
  CHECK(planner.act(0, model.initial_state())[0] == Approx(-0.5).margin(0.1));
  CHECK(planner.statistics().epochs == 600);
}

TEST_CASE("A network remembers its observations across an update", "[planner]") {
  const Model model = model_of(R"(
    pvariables {
      x : { state-fluent, real, default = 0 };
      seen : { observ-fluent, real };
      u : { action-fluent, real, default = 0 };
    };
    cpfs { x' = x + Normal(0, 1); seen = Normal(x', 1); };
    reward = -pow[x - u, 2];)",
                               "horizon = 4;");
  PlanOptions options = cpu_options(Mode::Offline, 0);
  options.execution.device = DeviceKind::Reference;
  options.policy = PolicyKind::Network;
  options.network = {.hidden = {4}, .window = 2};
  Planner planner(model, options);
  planner.improve({.epochs = 100});
  const auto answer = [&](double earlier, bool updates) {
    planner.act(0, {});
    planner.act(1, std::vector{earlier});
    if (updates) {
      planner.update(model);
    }
    return planner.act(2, std::vector{1.0})[0];
  };
  const double remembering = answer(3, false);
  REQUIRE(std::abs(remembering - answer(0, false)) > 1e-3);
  CHECK(answer(3, true) == Approx(remembering).margin(1e-6));
}

TEST_CASE("With a deadline, a constraint that comes to bind needs no compiler", "[planner]") {
  const Model model = model_of(R"(
    pvariables {
      AREA : { non-fluent, real, default = 100 };
      u : { action-fluent, real, default = 0 };
      v : { action-fluent, real, default = 0 };
    };
    reward = u + v;
    action-preconditions { abs[u] <= 2; abs[v] <= 2; u * u + v * v <= AREA; };)",
                               "horizon = 1;");
  const Toolchain toolchain;
  PlanOptions options = cpu_options(Mode::Online, 1000);
  options.budget.seconds = 1000;
  Planner planner(model, options);
  toolchain.remove();
  CHECK(planner.evaluate().mean == Approx(4));
  for (const double side : {1.0, 0.5}) {
    planner.update(model.with_non_fluent("AREA", 2 * side * side));
    CHECK(planner.evaluate().mean == Approx(2 * side).epsilon(0.02));
  }
}

TEST_CASE("An update keeps the plans warm", "[planner]") {
  const Model model = boat();
  Planner planner(model, cpu_options(Mode::Offline, 0));
  planner.improve({.epochs = 600, .seconds = {}});
  const double before = planner.evaluate().mean;
  planner.update(model);
  CHECK(planner.evaluate().mean == before);

  const Model moved = moored_at(10.2, 6);
  planner.update(moved);
  const double warm = planner.improve({.epochs = 10, .seconds = {}}).best_return;
  CHECK(warm == Approx(plan_legally(moved, cpu_options(Mode::Offline, 600)).mean).epsilon(0.02));
  CHECK(warm > plan_legally(moved, cpu_options(Mode::Offline, 10)).mean + 5);
}

TEST_CASE("Offline, an update in mid-episode plans the remaining steps again", "[planner]") {
  Planner planner(boat(), cpu_options(Mode::Offline, 300));
  Simulator world(boat(), {.device = DeviceKind::Reference, .on_warning = {}});
  std::vector<double> state{0, 0};
  // No reward sees what the last action does.
  for (int step = 0; step < 29; ++step) {
    if (step == 10) {
      planner.update(moored_at(2, -3));
    }
    const TransitionSample next = world.step(state, planner.act(step, state));
    state = {next.next[0].mean, next.next[1].mean};
  }
  CHECK(std::hypot(state[0] - 2, state[1] + 3) < 0.1);
  CHECK(planner.statistics().epochs == 600);
  // The policy holds the steps that were taken, and then the new ones.
  const std::vector<double> end = planner.policy().evaluate().trajectories[0].steps[29].state;
  CHECK_THAT(end, Catch::Approx(state).margin(1e-9));
}

TEST_CASE("An update is right when it changes the structure or the bounds", "[planner]") {
  // A lever of weight w earns w^2 / 4 a step, unless it is held back.
  const auto [name, value, earned] = GENERATE(table<std::string, double, double>(
      {{"CONNECTED(c)", 1, 1 + 4}, {"CONNECTED(b)", 0, 0}, {"TIMES", 3, 9}, {"LIMIT", 0.5, 0.75}}));
  PlanOptions options = cpu_options(GENERATE(Mode::Offline, Mode::Online, Mode::Hindsight), 200);
  options.execution.device = DeviceKind::Reference;
  options.plans = 4;
  CAPTURE(name, options.mode);
  Planner planner(levers(), options);
  CHECK(planner.evaluate().mean == Approx(2).margin(0.01));
  planner.update(levers().with_non_fluent(name, value));
  const Evaluation evaluation = planner.evaluate();
  CHECK(evaluation.mean == Approx(2 * earned).margin(0.01));
  CHECK(evaluation.precondition_violations == 0);
}

TEST_CASE("An update that fails leaves the planner as it was", "[planner]") {
  PlanOptions options = cpu_options(Mode::Offline, 200);
  options.execution.device = DeviceKind::Reference;
  Planner planner(levers(), options);
  const double before = planner.evaluate().mean;
  CHECK_THAT(error_from([&] { planner.update(boat()); }, Error::Kind::Usage), Contains("other fluents"));
  CHECK_THAT(
      error_from([&] { planner.update(levers().with_non_fluent("LIMIT", -1)); }, Error::Kind::Infeasible),
      Contains("pull"));
  CHECK(planner.evaluate().mean == before);
}

} // namespace gradplan::testing
