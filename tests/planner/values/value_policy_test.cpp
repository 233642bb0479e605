#include "core/files.hpp"
#include "support/allocations.hpp"
#include "support/planning.hpp"
#include "support/policies.hpp"
#include "support/wagers.hpp"

#include <gradplan/error.hpp>
#include <gradplan/profile.hpp>

#include <catch2/catch.hpp>

#include <fstream>

namespace gradplan::testing {
namespace {

Model offers() {
  return Model::load({version_2_file("offers.rddl")});
}

PlanOptions value_options(std::optional<std::int64_t> epochs) {
  PlanOptions options = cpu_options(Mode::Offline, epochs);
  options.policy = PolicyKind::Value;
  return options;
}

Policy trained_value(const Model& model, const PlanOptions& options) {
  Planner planner(model, options);
  planner.improve(options.budget);
  return planner.policy();
}

std::string saved_text(const Policy& policy) {
  const ScratchFolder folder;
  policy.save(folder.path() / "value.json");
  return (std::ostringstream() << std::ifstream(folder.path() / "value.json").rdbuf()).str();
}

/// Waiting is worth 6.25 with two more offers to come, 5 with one and nothing with none.
template <class Actor> void check_thresholds(Actor& actor) {
  for (const auto& [step, threshold] : {std::pair{1, 6.25}, {2, 5.0}, {3, 0.0}}) {
    CAPTURE(step);
    CHECK(actor(step, std::array{threshold - 0.5, 0.0})[0] == 0);
    CHECK(actor(step, std::array{threshold + 0.5, 0.0})[0] == 1);
  }
}

void check_thresholds(Policy policy) {
  auto act = [&](int step, std::span<const double> state) { return policy.act(step, state); };
  check_thresholds(act);
}

} // namespace

TEST_CASE("A value function learns when to stop", "[value]") {
  const Planned planned =
      plan_and_play(offers(), value_options(GENERATE(std::optional<std::int64_t>(1000), std::nullopt)), 4000);
  CHECK(planned.evaluation.mean == Approx(6.953).margin(0.15));
  CHECK(planned.statistics.method == "learned-value");
}

TEST_CASE("A value function of version 2 acts as it did, and is saved as it was read", "[value]") {
  const Policy policy = Policy::load(offers(), version_2_file("value.json"));
  CHECK(policy.kind() == PolicyKind::Value);
  check_thresholds(policy);
  CHECK(saved_text(policy) ==
        (std::ostringstream() << std::ifstream(version_2_file("value.json")).rdbuf()).str());
}

TEST_CASE("Fixed epochs give the same value function at any thread count", "[value]") {
  PlanOptions options = value_options(60);
  options.execution.threads = 1;
  const std::string alone = saved_text(trained_value(offers(), options));
  options.execution.threads = 2;
  CHECK(saved_text(trained_value(offers(), options)) == alone);
}

TEST_CASE("A saved value function trains on, and outlasts an update", "[value]") {
  PlanOptions options = cpu_options(Mode::Offline, 3);
  options.start = std::make_shared<Policy>(Policy::load(offers(), version_2_file("value.json")));
  Planner planner(offers(), options);
  planner.improve(options.budget);
  planner.update(offers());
  check_thresholds(planner.policy());
}

TEST_CASE("Online, a saved value function acts before there has been time to learn", "[value]") {
  PlanOptions options = cpu_options(Mode::Online);
  options.start = std::make_shared<Policy>(Policy::load(offers(), version_2_file("value.json")));
  Planner planner(offers(), options);
  auto act = [&](int step, std::span<const double> state) { return planner.act(step, state, {.epochs = 0}); };
  check_thresholds(act);
}

TEST_CASE("A value function that cannot be used online is not dropped in silence", "[value]") {
  PlanOptions options = cpu_options(Mode::Online, 5);
  options.start = std::make_shared<Policy>(Policy::load(offers(), version_2_file("value.json")));
  CHECK_THAT(plan_and_play(offers(), options, 1).warnings.at(0),
             Catch::Contains("value function is not used"));
}

TEST_CASE("A value function combines actions, keeps their limit, and acts without allocating", "[value]") {
  Policy policy =
      trained_value(wager(14, "Bernoulli(0.5)", "horizon = 2; max-nondef-actions = 9;"), value_options(200));
  std::vector<double> state(16, 1);
  std::span<const double> bets;
  CHECK(allocations_in([&] { bets = policy.act(1, state); }) == 0);
  CHECK(std::ranges::count(bets, 1.0) == 9);
}

TEST_CASE("A real action is refined between the values that are listed", "[value]") {
  // Eight reals get six values each, which are 2 apart.
  const Model model = model_of(R"(
    types { dial : {@a, @b, @c, @d, @e, @f, @g, @h}; };
    pvariables { mark : {state-fluent, real, default = 3.1}; turn(dial) : {action-fluent, real, default = 0}; };
    cpfs { mark' = Uniform(0, 10); };
    reward = -sum_{?d : dial} abs[turn(?d) - mark];
    action-preconditions { forall_{?d : dial} [turn(?d) >= 0 ^ turn(?d) <= 10]; };)",
                               "horizon = 1;");
  Policy policy = trained_value(model, value_options(5));
  for (const double turn : policy.act(0, std::array{3.1})) {
    CHECK(turn == Approx(3.1).margin(0.13));
  }
}

TEST_CASE("A value function gives up a rare break that pays well, if the confidence asks for that",
          "[value]") {
  const Model model = model_of(R"(
    pvariables { ok : {state-fluent, bool, default = true}; risk : {action-fluent, bool, default = false}; };
    cpfs { ok' = ~(risk ^ Bernoulli(0.02)); };
    reward = risk + 0.001 * ok;
    state-invariants { ok; };)");
  PlanOptions options = value_options(1500);
  options.confidence = 0.999;
  CHECK(plan_and_play(model, options, 500).evaluation.invariant_violations <= 5);
}

TEST_CASE("A value function keeps an invariant under noise as surely as is asked", "[value]") {
  const Model model = model_of(R"(
    pvariables { stock : {state-fluent, real, default = 5}; sell : {action-fluent, real, default = 0}; };
    cpfs { stock' = stock + 1 - sell + Normal(0, 1); };
    reward = sell - 0.5 * stock;
    action-preconditions { sell >= 0; sell <= 10; };
    state-invariants { stock >= 0; };)",
                               "horizon = 10;");
  PlanOptions options = value_options(1000);
  options.confidence = GENERATE(0.8, 0.95);
  const Evaluation evaluation = plan_and_play(model, options, 500).evaluation;
  CHECK(static_cast<double>(evaluation.invariant_violations) <= (1 - options.confidence) * 5000);
  // Selling nothing loses 47.5, and a stock of 3 loses about 4.
  CHECK(evaluation.mean > -10);
}

TEST_CASE("What a value function cannot do is refused with the reason", "[value]") {
  PlanOptions options = value_options(1);
  CHECK_THROWS_WITH(Planner(inspection(), options), Catch::Contains("POMDP"));
  CHECK_THROWS_WITH(profile(offers(), {options}), Catch::Contains("no kernels to profile"));
  const auto [change, reason] = GENERATE(table<void (*)(PlanOptions&), const char*>(
      {{+[](PlanOptions& o) { o.mode = Mode::Online; }, "trained offline"},
       {+[](PlanOptions& o) { o.horizon = 2000; }, "1,024 steps"},
       {+[](PlanOptions& o) { o.objective = {Objective::Kind::Cvar, 0.1}; }, "the mean"},
       {+[](PlanOptions& o) { o.execution.precision = Precision::F64; }, "f64"},
       {+[](PlanOptions& o) { o.execution.device = DeviceKind::Reference; }, "CPU"}}));
  change(options);
  CHECK_THROWS_WITH(Planner(offers(), options), Catch::Contains(reason));
}

} // namespace gradplan::testing
