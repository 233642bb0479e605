#include "support/gpu.hpp"
#include "support/models.hpp"

#include <gradplan/rollouts.hpp>

#include <catch2/catch.hpp>

#include <array>
#include <cmath>

namespace gradplan::testing {
namespace {

/// An enum comes before the reals in both vectors, so that their flat and encoded places differ.
Model geared_cart() {
  return model_of(R"(
    types { gear : {@low, @mid, @high}; };
    pvariables {
      WIND : {non-fluent, real, default = 0};
      g : {state-fluent, gear, default = @low}; x : {state-fluent, real, default = 1};
      shift : {action-fluent, gear, default = @low}; u : {action-fluent, real, default = 0};
    };
    cpfs { g' = shift; x' = x * cos[u] + (if (g == @high) then 2 * u else u) + WIND + Normal(0, 0.01); };
    reward = -pow[x', 2];)",
                  "horizon = 3; discount = 0.9;")
      .with_series({{0, {0.1, -0.2, 0.3, 0.7}}});
}

void check_batch_gradients(DeviceKind device) {
  BatchSimulator simulator(geared_cart(), {.device = device, .precision = Precision::F64});
  std::vector<double> actions{2, 0.3, 1, -0.4, 0, 0.2, 0, -0.1, 2, 0.6, 2, 0.5};
  std::vector<double> starts{0, 1, 2, -0.5};
  const std::array first_steps{0, 1};
  const auto run = [&](bool gradients) {
    return simulator.run({2, 3, actions, starts, first_steps, 7, false, false, gradients});
  };
  const RolloutResults results = run(true);
  for (const auto& [values, slopes] :
       {std::pair{&actions, &results.action_gradients}, {&starts, &results.start_gradients}}) {
    for (std::size_t real = 1; real < values->size(); real += 2) {
      const std::size_t row = 2 * real / values->size();
      (*values)[real] += 1e-6;
      const double above = run(false).returns[row];
      (*values)[real] -= 2e-6;
      const double below = run(false).returns[row];
      (*values)[real] += 1e-6;
      CHECK(std::abs(above - below) > 1e-9);
      CHECK((*slopes)[real] == Approx((above - below) / 2e-6).margin(1e-6));
      CHECK((*slopes)[real - 1] == 0);
    }
  }
}

} // namespace

TEST_CASE("A batch's gradients by actions and starts match finite differences", "[rollouts]") {
  check_batch_gradients(GENERATE(DeviceKind::Reference, DeviceKind::Cpu));
}

TEST_CASE("A batch's gradients on a GPU match finite differences", "[rollouts][gpu]") {
  SKIP_WITHOUT_GPU();
  check_batch_gradients(DeviceKind::Gpu);
}

TEST_CASE("A batch says where each rollout ended, and what it broke", "[rollouts]") {
  const Model model = model_of(R"(
    pvariables { RATE : {non-fluent, real, default = 1}; x : {state-fluent, real, default = 0}; u : {action-fluent, real, default = 0}; };
    cpfs { x' = x + u; };
    reward = RATE * x';
    action-preconditions { u <= 2; };
    state-invariants { x >= -1; };
    termination { x >= 4; };)",
                               "horizon = 3; discount = 0.5;");
  CHECK(state_bounds(model).at(0).lower == -1);
  CHECK(action_bounds(model).at(0).upper == 2);
  BatchSimulator simulator(model.with_series({{0, {1, 1, 1, 10}}}),
                           {.device = GENERATE(DeviceKind::Reference, DeviceKind::Cpu)});
  const std::vector<double> actions{1, 3, 9, -2, 0, 3, 0, 0, 4};
  const RolloutResults results = simulator.run({.count = 3,
                                                .horizon = 3,
                                                .actions = actions,
                                                .first_steps = std::array{0, 1, 0},
                                                .trajectories = true,
                                                .gradients = true});
  CHECK(results.returns == std::vector{3.0, -0.5, 1.0});
  CHECK(results.steps == std::vector{2, 3, 3});
  CHECK(results.terminated == std::vector<std::uint8_t>{1, 0, 1});
  CHECK(results.illegal == std::vector{1, 1, 1});
  CHECK(results.broken == std::vector{0, 2, 0});
  CHECK(results.states == std::vector<double>{1, 4, 4, -2, -2, 1, 0, 0, 4});
  CHECK(results.rewards == std::vector<double>{1, 4, 0, -2, -2, 10, 0, 0, 4});
  CHECK(results.action_gradients == std::vector{1.5, 0.5, 0.0, 4.0, 3.0, 2.5, 1.75, 0.75, 0.25});
}

TEST_CASE("A batch draws by its noise, and refuses wrong arrays", "[rollouts]") {
  BatchSimulator simulator(geared_cart(), {.device = DeviceKind::Reference});
  std::vector<double> actions(4);
  const auto returns = [&](std::uint32_t noise, bool common) {
    return simulator.run({.count = 2, .actions = actions, .noise = noise, .common_noise = common}).returns;
  };
  CHECK(returns(1, false) == returns(1, false));
  CHECK(returns(1, false) != returns(2, false));
  CHECK(returns(1, false)[0] != returns(1, false)[1]);
  CHECK(returns(1, true)[0] == returns(1, true)[1]);
  CHECK_THAT(error_from([&] { simulator.run({.actions = actions}); }, Error::Kind::Usage),
             Catch::Contains("needs 2 values as actions"));
  actions[2] = 3;
  CHECK_THAT(error_from([&] { returns(0, false); }), Catch::Contains("'shift'"));
}

} // namespace gradplan::testing
