#include "support/agreement.hpp"
#include "support/expressions.hpp"
#include "support/models.hpp"
#include "support/planning.hpp"

#include <catch2/catch.hpp>

#include <cmath>
#include <functional>

namespace gradplan::testing {
namespace {

/// `count` terms from `patterns` in turn. Each `#` becomes a number in (0, 1), `%` a whole one, and `$` an
/// object.
std::string run_of(int count, const std::vector<std::string>& patterns) {
  std::string text;
  unsigned state = 7;
  for (int term = 0; term < count; ++term) {
    for (const char c : patterns[term % patterns.size()]) {
      state = state * 1664525 + 1013904223;
      const unsigned pick = state >> 16;
      switch (c) {
      case '#': text += "0." + std::to_string(100 + pick % 899); break;
      case '%': text += std::to_string(1 + pick % 9); break;
      case '$': text += "@" + std::to_string(1 + pick % 4); break;
      default: text += c;
      }
    }
  }
  return text;
}

struct Parts {
  std::string reward = "x'";
  std::string drift = "0";
  std::string conditions{};
  std::string instance{};
};

Model model_with(const Parts& parts) {
  return model_of(R"(
    types { t : {@1..@4}; };
    pvariables {
      A : { non-fluent, real, default = 0.5 };
      W(t) : { non-fluent, real, default = 0.25 };
      x : { state-fluent, real, default = 0.3 };
      y(t) : { state-fluent, real, default = 0.1 };
      at : { state-fluent, t, default = @2 };
      u : { action-fluent, real, default = 0.0 };
      v(t) : { action-fluent, real, default = 0.0 };
    };
    action-preconditions { abs[u] <= 1; forall_{?i : t} abs[v(?i)] <= 1; };
    cpfs { x' = x + u; at' = at; y'(?i) = y(?i) + v(?i) + 0.01 * ()" +
                      parts.drift + "); }; reward = " + parts.reward + "; " + parts.conditions,
                  "non-fluents { W(@2) = 0.75; W(@3) = 0.0; }; " + parts.instance);
}

std::size_t step_nodes(const Model& model) {
  return Task(checked_model(model), true).training({}).program.nodes().size();
}

/// `max[a, max[b, ..]]`
std::string nested_maximum(int count) {
  return run_of(count, {"max[# * x' - #, "}) + "0" + std::string(count, ']');
}

} // namespace

TEST_CASE("Like terms make a step of one size however many they are, and keep their value", "[lower]") {
  using Make = std::function<Parts(int)>;
  const auto reward = [](const std::string& first, const std::vector<std::string>& patterns) -> Make {
    return [=](int count) { return Parts{first + run_of(count, patterns)}; };
  };
  const std::vector<Make> makers{
      reward("0", {" - # * abs[x' - #]"}),
      reward("x",
             {" + # * sin[% * x']", " - # * sin[# * x']", " - pow[y'($) - #, 2]", " + pow[x' - #, 3] / %"}),
      reward("1", {" - (W($) * y'($) - (A * x' + #))", " + (if (x' > #) then # else y(at))"}),
      reward("0", {" + # * (sum_{?j : t} abs[W(?j) * y'(?j) - #])", " + (at == $) * #"}),
      reward("0", {" + switch (at) { case @2 : # * x', default : y($) }"}),
      reward("2", {" * (1 + 0.01 * tanh[x' - #])"}),
      // A zero hides the infinite factors on its right.
      reward("x' + 1", {" * ((x - x) / (x - x + 1) / #)", " * (# / (x - x))"}),
      reward("false", {" | (y'($) > 4 * # ^ x' < -#)"}),
      [](int count) { return Parts{nested_maximum(count)}; },
      [](int count) {
        return Parts{"y'(@1)", "0" + run_of(count, {" + # * y($) * y(?i)", " - # * cos[x - #]"})};
      },
      [](int count) {
        return Parts{"x'", "0",
                     "action-preconditions { true" + run_of(count, {" ^ # * u + # * v($) <= 1 + #"}) +
                         "; }; state-invariants { 0" + run_of(count, {" + # * abs[y($) - #]"}) +
                         " <= 90; }; termination { false" + run_of(count, {" | x - # > 1 + #"}) + "; };"};
      }};
  const std::size_t index = GENERATE_COPY(range<std::size_t>(0, makers.size()));
  CAPTURE(index);
  const Model model = model_with(makers[index](200));
  CHECK(step_nodes(model) == step_nodes(model_with(makers[index](800))));
  CHECK(step_nodes(model) < 200);
  check_against_interpreter(backend_of(DeviceKind::Reference), Task(checked_model(model), true), {});
}

TEST_CASE("Like terms inside like terms are rolled too, and compile to the same values and gradients",
          "[lower]") {
  std::string layer = " - # * tanh[#";
  for (int input = 0; input < 150; ++input) {
    layer += input % 3 == 0 ? " - 0.1 * # * y'($)" : " + 0.05 * # * y'($)";
  }
  const Model model = model_with({"x'" + run_of(6, {layer + "]"}) + run_of(100, {" - # * abs[x' - #]"})});
  CHECK(step_nodes(model) < 100);
  const Task task(checked_model(model), true);
  check_against_interpreter(backend_of(DeviceKind::Cpu), task, {});
  const Experiment experiment;
  const Rows plans = random_plans(task, experiment);
  CHECK(distance(gradients(backend_of(DeviceKind::Cpu), task, experiment, plans)[0],
                 finite_differences(task.training({}).program, start_of(task), experiment, plans[0])) < 1e-5);
}

TEST_CASE("Each like term draws its own noise", "[lower]") {
  const Model model = model_with({"0" + run_of(400, {" + 2 * Normal(1, 1)"}) + " + 1000 * (false" +
                                  run_of(400, {" | Bernoulli(0.001)"}) + ")"});
  CHECK(step_nodes(model) < 100);
  const double any = 1 - std::pow(0.999, 400);
  const Moments reward =
      Simulator(model, on(DeviceKind::Cpu)).step(model.initial_state(), model.default_action(), 20000).reward;
  CHECK(reward.mean == Approx(800 + 1000 * any).margin(20));
  CHECK(reward.sd == Approx(std::sqrt(1600 + 1e6 * any * (1 - any))).epsilon(0.03));
}

TEST_CASE("A draw in a long conjunction is still guarded by the terms before it", "[lower]") {
  const Model model =
      model_with({"x' + (true" + run_of(200, {" ^ x > 1 + #", " ^ Bernoulli(x - 1 - #)"}) + ")"});
  Simulator simulator(model, on(DeviceKind::Cpu, Precision::F64));
  CHECK(simulator.step(model.initial_state(), model.default_action()).reward.mean == 0.3);
}

TEST_CASE("A literal zero in a like term still hides a NaN on its left", "[lower]") {
  const Model model = model_with({"0" + run_of(100, {" + ln[x - 2.5] * (0.0 * x)", " + ln[x - 0.1] * (# * x)",
                                                     " + ln[-x] * (ln[x] * 0)", " + ln[-y($)] * 0.0"})});
  const auto reward = [&](DeviceKind device) {
    return Simulator(model, on(device, Precision::F64))
        .step(model.initial_state(), model.default_action())
        .reward.mean;
  };
  CHECK(reward(DeviceKind::Cpu) == Approx(reward(DeviceKind::Reference)));
  CHECK(step_nodes(model) < 100);
}

TEST_CASE("A long linear constraint is still met by projection", "[lower]") {
  const Model model =
      model_with({"u + sum_{?i : t} v(?i)", "0",
                  "action-preconditions { 0" + run_of(200, {" + 0.5 * u", " + u * 1.5"}) + " <= 100; 0" +
                      run_of(200, {" + 0.5 * v(@1)", " + 0.5 * v(@2)", " + 1.5 * v(@1)", " + 1.5 * v(@2)"}) +
                      " <= 100; };",
                  "horizon = 2;"});
  const Task task(checked_model(model), true);
  CHECK(task.multipliers() == 0);
  CHECK(plan_legally(model, cpu_options(Mode::Offline, 200)).mean == Approx(2 * (0.5 + 1 + 2)).margin(0.01));
}

TEST_CASE("The non-fluents in like terms stay out of the source", "[lower]") {
  const Model model = model_with({"0" + run_of(200, {" - W($) * abs[x' - #]", " - A * abs[x' - #]"})});
  const auto text = [](const Model& of) {
    return to_string(Task(checked_model(of), true).training({}).program);
  };
  CHECK(text(model) == text(model.with_non_fluent("W(@2)", 0.25).with_non_fluent("W(@3)", 0.25)));
}

} // namespace gradplan::testing
