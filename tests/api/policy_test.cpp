#include "core/files.hpp"
#include "support/allocations.hpp"
#include "support/environment.hpp"
#include "support/models.hpp"
#include "support/policies.hpp"
#include "support/problems.hpp"

#include <catch2/catch.hpp>

#include <cmath>

namespace gradplan::testing {
namespace {

using Values = std::vector<double>;
using Catch::Contains;

Values act(Policy& policy, int step, const Values& input) {
  const std::span<const double> action = policy.act(step, input);
  return {action.begin(), action.end()};
}

Model echo_model() {
  return model_of(R"(
    pvariables {
      x : { state-fluent, real, default = 1 };
      seen : { observ-fluent, real };
      out : { action-fluent, real, default = 0 };
      spare : { action-fluent, real, default = 7 };
    };
    cpfs { x' = x + 1; seen = 2 * x'; };
    reward = out + spare;)",
                  "horizon = 4;");
}

/// out = the newest value + 16 x the one before + 1024 x the time
Policy echo(bool observes) {
  Network network;
  network.observes = observes;
  network.features = {0};
  network.window = 2;
  network.means = {0, 0, 0};
  network.scales = {1, 1, 1};
  network.layers = {{3, 1, {1, 16, 1024}, {0}}};
  network.heads = {{}};
  return make_policy(echo_model(), {4, true, network, {}});
}

} // namespace

TEST_CASE("A network reads a window of observations, and the time", "[policy]") {
  Policy policy = echo(true);
  CHECK(policy.kind() == PolicyKind::Network);
  CHECK(policy.input() == Vector::Observation);
  CHECK(act(policy, 0, {}) == Values{0, 7});
  CHECK(act(policy, 1, {3})[0] == 3 + 256);
  CHECK(act(policy, 2, {9})[0] == 9 + 16 * 3 + 512);
  CHECK(act(policy, 2, {5})[0] == 5 + 16 * 3 + 512);

  Policy copy = policy;
  // It observes 4, 6 and 8.
  CHECK(policy.evaluate().mean == (4 + 6 + 8) + 16 * (4 + 6) + (256 + 512 + 768) + 4 * 7);
  CHECK(act(policy, 3, {1})[0] == 1 + 16 * 5 + 768);
  CHECK(act(copy, 3, {2})[0] == 2 + 16 * 5 + 768);
  CHECK(act(policy, 2'000'000'000, {2})[0] == 2 + 16 * 1 + 1024);
  CHECK(act(policy, 0, {8})[0] == 0);
  CHECK_THAT(error_from([&] { act(policy, 1, {}); }, Error::Kind::Usage), Contains("the observation has 0"));
  CHECK_THAT(error_from([&] { act(policy, 1, {std::nan("")}); }), Contains("'seen'"));
}

TEST_CASE("A network on the state reads it from step 0, and plays past its horizon", "[policy]") {
  Policy policy = echo(false);
  CHECK(policy.input() == Vector::State);
  CHECK(act(policy, 0, {3})[0] == 3);
  CHECK(act(policy, 1, {5})[0] == 5 + 16 * 3 + 256);
  CHECK(policy.evaluate(9).trajectories[0].steps.size() == 9);
}

TEST_CASE("A plan ends at its horizon, and leaves what it does not set at the default", "[policy]") {
  Policy policy = make_policy(echo_model(), {2, true, StepPlan{{0}, {5, std::nan("")}}, {}});
  CHECK(policy.kind() == PolicyKind::Plan);
  CHECK(policy.horizon() == 2);
  CHECK(act(policy, 0, {1}) == Values{5, 7});
  CHECK(act(policy, 1, {1}) == Values{0, 7});
  CHECK(policy.evaluate().mean == 19);
  CHECK(policy.evaluate(1).mean == 12);
  CHECK_THAT(error_from([&] { act(policy, 2, {1}); }, Error::Kind::Usage), Contains("horizon of 2"));
  CHECK_THAT(error_from([&] { act(policy, -1, {1}); }, Error::Kind::Usage), Contains("negative"));
  CHECK_THAT(error_from([&] { policy.evaluate(3); }, Error::Kind::Usage), Contains("has 2 steps"));
}

TEST_CASE("Noise that only a network's inputs carry is evaluated over several episodes", "[policy]") {
  const Model model = model_of(R"(
    pvariables { x : { state-fluent, real, default = 0 }; a : { action-fluent, real, default = 0 }; };
    cpfs { x' = Normal(0, 1); };
    reward = a;)");
  const Evaluation evaluation = make_policy(model, {10, true, random_network(model, {4}), {}}).evaluate();
  CHECK(evaluation.episodes > 1);
  CHECK(evaluation.standard_error > 0);
}

TEST_CASE("Any network acts legally, with no compiler and no allocation", "[policy]") {
  const ScratchFolder cold;
  const ScopedVariable cache("GRADPLAN_CACHE_DIR", cold.path());
  const ScopedVariable compiler("GRADPLAN_CXX", "absent++");
  // No projection meets the ring, so its actions are repaired by slope and by search.
  const Model ring = model_of(R"(
    types { side : {@left, @middle, @right}; };
    pvariables {
      x : { state-fluent, real, default = 0 };
      a : { action-fluent, real, default = 0 };
      n : { action-fluent, int, default = 0 };
      lane : { action-fluent, side, default = @left };
    };
    cpfs { x' = x + a + n + (lane == @right); };
    reward = -abs[x];
    action-preconditions { a * a >= 400; a * a <= 401; mod[n, 7] == 5; };)");
  for (const Model& model : {network(6), workshop(8), ring}) {
    Policy policy = make_policy(model, {10, true, random_network(model, {128, 64}), {}});
    const Evaluation evaluation = Policy(policy).evaluate(0, {.episodes = 3});
    CHECK(evaluation.precondition_violations == 0);
    const std::vector<Step>& steps = evaluation.trajectories.at(0).steps;
    const std::int64_t before = allocations();
    for (int step = 0; step < std::ssize(steps); ++step) {
      policy.act(step, steps[step].state);
    }
    const std::int64_t after = allocations();
    CHECK(after == before);
    CHECK(allocations_in([&] { policy.evaluate(1); }) > 0);
  }
}

} // namespace gradplan::testing
