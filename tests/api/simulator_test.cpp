#include "support/expressions.hpp"
#include "support/models.hpp"
#include "support/planning.hpp"
#include "support/problems.hpp"

#include <catch2/catch.hpp>

#include <cmath>

namespace gradplan::testing {

TEST_CASE("A stochastic no-op earns alike in the interpreter and in compiled code", "[simulator]") {
  const Model model = network(5, 0.05);
  const auto noop = [&](DeviceKind device) {
    return Simulator(model, on(device)).evaluate(Baseline::Noop, 0, {1000});
  };
  const Evaluation expected = noop(DeviceKind::Reference);
  const Evaluation found = noop(DeviceKind::Cpu);
  CHECK(std::abs(found.mean - expected.mean) < 4 * std::hypot(found.standard_error, expected.standard_error));
  CHECK(found.standard_error == Approx(expected.standard_error).epsilon(0.2));
}

TEST_CASE("Each step draws new noise, and a seed draws it again", "[simulator]") {
  const Model model = network(5, 0.05);
  const auto reward = [&](Simulator& simulator) {
    return simulator.step(model.initial_state(), model.default_action()).reward.mean;
  };
  Simulator simulator(model, on(DeviceKind::Cpu));
  Simulator twin(model, on(DeviceKind::Cpu));
  const double first = reward(simulator);
  CHECK(reward(simulator) != first);
  CHECK(reward(twin) == first);
}

TEST_CASE("Problems with no state, no action or no objects are simulated and planned", "[simulator]") {
  const std::string action = "u : { action-fluent, bool, default = false };";
  const auto [domain, noop, best] = GENERATE_COPY(table<std::string, double, double>({
      {"pvariables {" + action + "}; cpfs { }; reward = 1 + u;", 3, 6},
      {"pvariables { x : { state-fluent, int, default = 1 }; }; cpfs { x' = 2 * x; }; reward = x;", 7, 7},
      {"types { t : object; }; pvariables { x(t) : { state-fluent, real, default = 1.0 };"
       "v(t) : { action-fluent, real, default = 0.0 };" +
           action +
           "}; cpfs { x'(?i) = x(?i) + Normal(v(?i), 1); };"
           "action-preconditions { (sum_{?i : t} v(?i)) <= 1; forall_{?i : t} v(?i) >= 0; };"
           "reward = (sum_{?i : t} x(?i)) + (prod_{?i : t} x(?i)) + (u ^ forall_{?i : t} x(?i) > 5);",
       3, 6},
  }));
  CAPTURE(domain);
  const Model model = model_of(domain, "horizon = 3;");
  CHECK(Simulator(model, on(DeviceKind::Cpu)).evaluate(Baseline::Noop).mean == noop);
  CHECK(plan_legally(model, cpu_options(Mode::Offline, 50)).mean == best);
}

} // namespace gradplan::testing
