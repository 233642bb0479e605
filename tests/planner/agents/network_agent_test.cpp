#include "support/gpu.hpp"
#include "support/models.hpp"
#include "support/planning.hpp"
#include "support/problems.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

PlanOptions network_options(std::int64_t epochs, std::vector<int> hidden = {16}) {
  PlanOptions options = cpu_options(Mode::Offline, epochs);
  options.policy = PolicyKind::Network;
  options.network.hidden = std::move(hidden);
  return options;
}

/// Each step adds noise of variance 1, which feedback can undo a step later and a plan never can: over ten
/// steps the best policy scores -10, and the best plan -55. The state is far from 0 and 1, as inputs go.
Model drift() {
  return model_of(R"(
    pvariables {
      GOAL : { non-fluent, real, default = 5000.0 };
      x : { state-fluent, real, default = 5000.0 };
      push : { action-fluent, real, default = 0.0 };
    };
    cpfs { x' = x + push + Normal(0, 1); };
    reward = -pow[x' - GOAL, 2];)");
}

void check_cancels_drift(const PlanOptions& options) {
  const Evaluation result = plan_legally(drift(), options, 400);
  CHECK(result.mean == Approx(-10).margin(1.2));
}

TEST_CASE("A network finds the feedback that no plan has", "[network]") {
  PlanOptions options = network_options(600);
  options.network.activation = GENERATE(Activation::Tanh, Activation::Relu);
  check_cancels_drift(options);
}

TEST_CASE("A network trains on the reference device", "[network]") {
  PlanOptions options = network_options(400, {4});
  options.execution.device = DeviceKind::Reference;
  options.samples = 8;
  options.learning_rate = 0.02;
  check_cancels_drift(options);
}

TEST_CASE("A network trains on the GPU, fused and through cuBLAS", "[gpu][network]") {
  SKIP_WITHOUT_GPU();
  PlanOptions options = network_options(600, GENERATE(std::vector{16}, std::vector{300, 300}));
  options.execution.device = DeviceKind::Gpu;
  options.network.tf32 = GENERATE(false, true);
  check_cancels_drift(options);
}

TEST_CASE("Networks on a GPU keep the whole batch as they become fewer", "[gpu][network]") {
  SKIP_WITHOUT_GPU();
  Planner planner(drift(), {.execution = {.device = DeviceKind::Gpu}, .policy = PolicyKind::Network});
  planner.improve({.seconds = 1});
  const PlanStatistics statistics = planner.statistics();
  CHECK(statistics.plans == 64);
  CHECK(statistics.rollout_steps == statistics.epochs * statistics.plans * statistics.samples * 10);
  CHECK(planner.evaluate({.episodes = 2000}).mean == Approx(-10).margin(1.2));
}

TEST_CASE("A network sets bool, int and enum actions by the state, within their constraints", "[network]") {
  // Each part of the reward pays 1 for matching what the last step drew. One flag of two may be set.
  const Model model = model_of(R"(
    types { side : {@left, @middle, @right}; };
    pvariables {
      coin : { state-fluent, bool, default = false };
      door : { state-fluent, side, default = @left };
      heads : { action-fluent, bool, default = false };
      tails : { action-fluent, bool, default = false };
      count : { action-fluent, int, default = 0 };
      open : { action-fluent, side, default = @left };
    };
    cpfs { coin' = Bernoulli(0.5); door' = Discrete(side, @left : 0.3, @middle : 0.3, @right : 0.4); };
    reward = 0.1 * (heads + tails) + 0.9 * (if (coin) then heads else tails) + (open == door)
             + 1 - abs[count - (if (coin) then 3 else 1)];
    action-preconditions { heads + tails <= 1; count >= 0; count <= 4; };)");
  CHECK(plan_legally(model, network_options(1000), 50).mean == Approx(30));
}

TEST_CASE("On a POMDP a network remembers as far back as its window", "[network]") {
  // The secret shows at each step, but must be named two steps after it was drawn.
  const Model model = model_of(R"(
    pvariables {
      fresh : { state-fluent, real, default = 0.0 };
      secret : { state-fluent, real, default = 0.0 };
      hint : { observ-fluent, real };
      guess : { action-fluent, real, default = 0.0 };
    };
    cpfs { fresh' = Uniform(-1, 1); secret' = fresh; hint = fresh'; };
    reward = -3 * pow[guess - secret, 2];)");
  PlanOptions options = network_options(500);
  options.network.window = GENERATE(1, 2);
  Planner planner(model, options);
  CHECK(planner.input() == Vector::Observation);
  const double mean = planner.evaluate({.episodes = 200}).mean;
  CHECK(mean == Approx(options.network.window == 2 ? 0 : -8).margin(0.5));
}

TEST_CASE("A network pays for an action that only makes things visible", "[network]") {
  const Model model = model_of(R"(
    pvariables {
      secret : { state-fluent, real, default = 0.0 };
      hint : { observ-fluent, real };
      light : { action-fluent, real, default = 0.0 };
      guess : { action-fluent, real, default = 0.0 };
    };
    cpfs { secret' = Uniform(-1, 1); hint = light * secret' + (1 - light) * Normal(0, 1); };
    reward = -3 * pow[guess - secret, 2];
    action-preconditions { light >= 0; light <= 1; };)");
  Planner planner(model, network_options(1500));
  CHECK(planner.evaluate({.episodes = 200}).mean > -1);
  CHECK(planner.policy().evaluate(0, {.episodes = 200}).mean > -1);
}

TEST_CASE("A network keeps a constraint that no projection meets", "[network]") {
  const Model model = model_of(R"(
    pvariables {
      x : { state-fluent, real, default = 0.0 };
      a : { action-fluent, real, default = 0.0 };
    };
    cpfs { x' = x + sin[a]; };
    reward = x';
    action-preconditions { a >= -1; a <= 1; };
    state-invariants { x * x <= 4; };)");
  // The best is 0.84, 1.68 and then 2.
  CHECK(plan_legally(model, network_options(1500)).mean == Approx(18.52).margin(1));
}

TEST_CASE("With fixed epochs a network does not depend on the threads, and resumes where it was",
          "[network]") {
  const Model model = drift();
  PlanOptions options = network_options(100);
  options.execution.threads = 1;
  Planner planner(model, options);
  const double mean = planner.evaluate().mean;
  CHECK(planner.statistics().epochs == 100);
  options.execution.threads = 3;
  CHECK(Planner(model, options).evaluate().mean == mean);

  options = cpu_options(Mode::Offline, 0);
  options.start = std::make_shared<Policy>(planner.policy());
  CHECK(Planner(model, options).evaluate().mean == mean);
  options.budget.epochs = 600;
  CHECK(Planner(model, options).evaluate().mean > mean);
}

TEST_CASE("Short calls add up to a trained network", "[network]") {
  Planner planner(drift(), network_options(0));
  for (int call = 0; call < 300; ++call) {
    planner.improve({.epochs = 2, .seconds = {}});
  }
  CHECK(planner.evaluate().mean > -15);
}

TEST_CASE("An untrained network takes the default action", "[network]") {
  const Model model = network(3);
  Planner planner(model, network_options(0));
  for (const double value : planner.act(0, model.initial_state())) {
    CHECK(value == Approx(0).margin(1e-20));
  }
}

TEST_CASE("A network's options are checked", "[network]") {
  const auto refusal = [](const PlanOptions& options, Error::Kind kind = Error::Kind::Usage) {
    return error_from([&] { const Planner planner(drift(), options); }, kind);
  };
  CHECK_THAT(refusal(network_options(1, {4, 0})), Catch::Contains("at least 1 wide"));
  CHECK_THAT(refusal(network_options(1, std::vector(9, 2))), Catch::Contains("at most 8 hidden layers"));
  CHECK_THAT(refusal(network_options(1, {100000, 100000}), Error::Kind::Resource),
             Catch::Contains("past the limit"));
  PlanOptions options = network_options(1);
  options.mode = Mode::Online;
  CHECK_THAT(refusal(options), Catch::Contains("no online mode"));
}

} // namespace
} // namespace gradplan::testing
