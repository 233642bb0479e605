#include "support/gpu.hpp"
#include "support/models.hpp"

#include <gradplan/rollouts.hpp>

#include <catch2/catch.hpp>

#include <array>
#include <cmath>
#include <numeric>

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

/// Its constants are folded, `LINK` has a zero that would count as structure, and its termination reads a
/// series.
Model valves() {
  return model_of(R"(
    types { tank : {@a, @b}; };
    pvariables {
      LIMIT : {non-fluent, real, default = 9}; GAIN : {non-fluent, real, default = 0.8};
      LINK(tank, tank) : {non-fluent, real, default = 0}; COUNT : {non-fluent, int, default = 2};
      x(tank) : {state-fluent, real, default = 0.5}; hot : {state-fluent, bool, default = false};
      seen : {observ-fluent, real};
      open : {action-fluent, bool, default = false}; u : {action-fluent, real, default = 0};
    };
    cpfs {
      x'(?t) = exp[-GAIN * GAIN / COUNT] * x(?t) + (sum_{?s : tank} [LINK(?t, ?s) * x(?s)]) + (if (open) then u else -u);
      hot' = x(@a) > GAIN;
      seen = pow[x'(@b), 2] + Normal(0, 0.01);
    };
    reward = -pow[x'(@a), 2] - x'(@b) * LIMIT - hot;
    termination { x(@a) >= LIMIT; };)",
                  "non-fluents { LINK(@a, @b) = 0.3; }; horizon = 3; discount = 0.9;")
      .with_series({{0, {2, 1.9, 1.7, 1.6}}});
}

/// Two rollouts of `valves`, with values for `LIMIT`, `GAIN` and `LINK(@b, @a)`, and seeds for every result.
struct SeededBatch {
  SeededBatch(DeviceKind device, bool relaxed)
      : simulator(valves(), {.device = device, .precision = Precision::F64}) {
    batch.relaxation = relaxed ? std::optional(Relaxation()) : std::nullopt;
    for (std::size_t at = 0; relaxed && at < actions.size(); at += 2) {
      actions[at] = 0.2 + 0.5 * actions[at];
    }
    starts[2] = starts[5] = relaxed ? 0.4 : 0;
  }

  /// The function that the seeds stand for.
  double value(std::size_t row) {
    RolloutBatch plain = batch;
    plain.trajectories = true;
    const RolloutResults results = simulator.run(plain);
    const auto weighted = [&](const std::vector<double>& values) {
      const std::span<const double> own =
          std::span(values).subspan(row * values.size() / 2, values.size() / 2);
      return std::inner_product(own.begin(), own.end(), seeds.begin() + std::ssize(own) * row, 0.0);
    };
    return weighted(results.rewards) + weighted(results.states) + weighted(results.observations);
  }

  double slope(std::vector<double>& values, std::size_t at) {
    const std::size_t row = 2 * at / values.size();
    values[at] += 1e-6;
    const double above = value(row);
    values[at] -= 2e-6;
    const double below = value(row);
    values[at] += 1e-6;
    return (above - below) / 2e-6;
  }

  BatchSimulator simulator;
  std::vector<double> actions{1, 0.3, 0, -0.4, 1, 0.2, 0, -0.1, 1, 0.3, 0, 0.5};
  std::vector<double> starts{0.5, 0.2, 0, -0.3, 0.9, 0};
  std::vector<std::size_t> chosen{0, 1, 4};
  std::vector<double> given{2, 0.8, 0, 1.9, 0.7, 0, 1.7, 0.9, 0.1, 2, 0.6, 0, 2.2, 0.6, 0, 1.5, 0.6, 0};
  std::vector<double> seeds{0.3, -1,  2,    0.7, 1.1, -0.4, 0.9, 0.2, -0.6,
                            1.3, 0.5, -0.8, 0.4, 1.7, -1.2, 0.6, 0.1, 1};
  RolloutBatch batch{.count = 2,
                     .horizon = 3,
                     .actions = actions,
                     .starts = starts,
                     .non_fluents = chosen,
                     .non_fluent_values = given};
};

void check_seeded_gradients(DeviceKind device, bool relaxed) {
  SeededBatch seeded(device, relaxed);
  RolloutBatch batch = seeded.batch;
  batch.gradients = true;
  batch.state_seeds = seeded.seeds;
  batch.reward_seeds = batch.observation_seeds = std::span(seeded.seeds).first(6);
  const RolloutResults results = seeded.simulator.run(batch);
  REQUIRE(results.steps == std::vector{3, 3});
  for (std::size_t at = 0; at < seeded.actions.size(); ++at) {
    CHECK(results.action_gradients[at] ==
          Approx(relaxed || at % 2 == 1 ? seeded.slope(seeded.actions, at) : 0).margin(1e-6));
  }
  for (std::size_t at = 0; at < seeded.starts.size(); ++at) {
    CHECK(results.start_gradients[at] ==
          Approx(relaxed || at % 3 < 2 ? seeded.slope(seeded.starts, at) : 0).margin(1e-6));
  }
  std::vector<double> sums(6);
  for (std::size_t at = 0; at < seeded.given.size(); ++at) {
    const double slope = seeded.slope(seeded.given, at);
    CHECK(std::abs(slope) > 1e-4);
    CHECK(results.series_gradients[at] == Approx(slope).margin(1e-6));
    sums[at / 9 * 3 + at % 3] += slope;
  }
  CHECK_THAT(results.non_fluent_gradients, Catch::Approx(sums).margin(1e-5));
}

} // namespace

TEST_CASE("Seeded gradients by actions, starts, series and non-fluents match finite differences",
          "[rollouts]") {
  check_seeded_gradients(GENERATE(DeviceKind::Reference, DeviceKind::Cpu), GENERATE(false, true));
}

TEST_CASE("Seeded gradients on a GPU match finite differences", "[rollouts][gpu]") {
  SKIP_WITHOUT_GPU();
  check_seeded_gradients(DeviceKind::Gpu, GENERATE(false, true));
}

TEST_CASE("A return's gradient by a non-fluent is that of the model with another value", "[rollouts]") {
  const Model model = valves();
  const Execution reference{.device = DeviceKind::Reference};
  const std::vector<double> actions{1, 0.3, 0, -0.4, 1, 0.2};
  const std::array<std::size_t, 2> chosen{4, 1};
  RolloutBatch batch{.horizon = 3, .actions = actions};
  const auto return_at = [&](std::size_t index, double change) {
    return BatchSimulator(model.with_non_fluents({{index, model.non_fluent(index) + change}}), reference)
        .run(batch)
        .returns[0];
  };
  const RolloutResults results =
      BatchSimulator(model, reference)
          .run({.horizon = 3, .actions = actions, .gradients = true, .non_fluents = chosen});
  CHECK(results.returns[0] == Approx(return_at(1, 0)));
  for (std::size_t place = 0; place < chosen.size(); ++place) {
    CHECK(results.non_fluent_gradients[place] ==
          Approx((return_at(chosen[place], 1e-6) - return_at(chosen[place], -1e-6)) / 2e-6));
  }
}

TEST_CASE("A hard relaxation has the exact values, and seeds past a termination count for nothing",
          "[rollouts]") {
  BatchSimulator simulator(valves(), {.device = DeviceKind::Reference});
  const std::vector<double> actions{1, 1, 1, 1, 1, 1};
  RolloutBatch batch{.horizon = 3, .actions = actions, .trajectories = true, .gradients = true};
  const RolloutResults exact = simulator.run(batch);
  REQUIRE(exact.steps == std::vector{2});
  batch.relaxation = {.hardness = 1, .sampling = 1};
  CHECK_THAT(simulator.run(batch).rewards, Catch::Approx(exact.rewards).margin(1e-12));
  batch.relaxation = Relaxation();
  CHECK(simulator.run(batch).returns[0] != Approx(exact.returns[0]));
  batch.relaxation.reset();
  const std::vector<double> seeds{1, 0.9, 5};
  const std::vector<double> late{0, 0, 0, 0, 0, 0, 7, 7, 7};
  batch.reward_seeds = seeds;
  batch.state_seeds = late;
  CHECK_THAT(simulator.run(batch).action_gradients, Catch::Approx(exact.action_gradients));
}

TEST_CASE("A branch that is not taken poisons no gradient, even where its slope is on the tape",
          "[rollouts]") {
  const Model model = model_of(R"(
    pvariables { x : {state-fluent, real, default = 1}; u : {action-fluent, real, default = 0}; };
    cpfs { x' = if (u > 0) then x / u else x + u; };
    reward = x';)",
                               "horizon = 2; discount = 0.5;");
  BatchSimulator simulator(model, {.device = GENERATE(DeviceKind::Reference, DeviceKind::Cpu)});
  CHECK(simulator.run({.horizon = 2, .actions = std::array{0.0, 0.0}, .gradients = true}).action_gradients ==
        std::vector{1.5, 0.5});
}

TEST_CASE("Every state is relaxed, and naming non-fluents changes no value", "[rollouts]") {
  const Model model = model_of(R"(
    pvariables {
      CHANCE : {non-fluent, real, default = 0.75}; ZERO : {non-fluent, real, default = 0};
      b : {state-fluent, bool, default = false}; k : {state-fluent, int, default = 0};
      u : {action-fluent, real, default = 0};
    };
    cpfs { b' = b; k' = k; };
    reward = (if (b) then 8 else 0) + k + 4 * Bernoulli(CHANCE + u) + 16 * Bernoulli(ZERO + 0.999999) + (ZERO > 0);)");
  BatchSimulator simulator(model, {.device = DeviceKind::Reference});
  const std::array actions{0.0};
  const std::array starts{0.25, 1.5};
  const std::array<std::size_t, 2> named{0, 1};
  RolloutBatch batch{.actions = actions, .starts = starts, .gradients = true, .relaxation = Relaxation()};
  CHECK(simulator.run(batch).returns[0] == 22.5);
  batch.non_fluents = named;
  const RolloutResults results = simulator.run(batch);
  CHECK(results.returns[0] == 22.5);
  CHECK(results.start_gradients == std::vector{8.0, 1.0});
  CHECK(results.non_fluent_gradients == std::vector{4.0, 0.0});
}

TEST_CASE("A batch refuses non-fluents, seeds and relaxations that make no sense", "[rollouts]") {
  BatchSimulator simulator(valves(), {.device = DeviceKind::Reference});
  const std::vector<double> actions{0.5, 1};
  const auto refusal = [&](RolloutBatch batch, Error::Kind kind = Error::Kind::Usage) {
    batch.actions = actions;
    return error_from([&] { simulator.run(batch); }, kind);
  };
  using Indices = std::vector<std::size_t>;
  CHECK_THAT(refusal({.non_fluents = Indices{6}}), Catch::Contains("'COUNT' is not real"));
  CHECK_THAT(refusal({.non_fluents = Indices{1, 1}}), Catch::Contains("'GAIN' is there twice"));
  CHECK_THAT(refusal({.non_fluents = Indices{1}, .non_fluent_values = actions}),
             Catch::Contains("needs 1 values"));
  CHECK_THAT(refusal({.reward_seeds = std::array{1.0}}), Catch::Contains("with gradients"));
  CHECK_THAT(refusal({.relaxation = Relaxation{.hardness = 2}}), Catch::Contains("from 0 to 1"));
  CHECK_THAT(refusal({}, Error::Kind::Input), Catch::Contains("'open'"));
}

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

TEST_CASE("Real actions keep their rows, in whole tiles and in the rest, and a NaN is refused in either",
          "[rollouts]") {
  const Model model = model_of(R"(
    pvariables { x : {state-fluent, real, default = 0}; u : {action-fluent, real, default = 0}; };
    cpfs { x' = u; };
    reward = x' * x';)");
  BatchSimulator simulator(
      model, {.device = DeviceKind::Cpu, .precision = GENERATE(Precision::F32, Precision::F64)});
  std::vector<double> actions(22 * 3);
  std::iota(actions.begin(), actions.end(), 1);
  const RolloutBatch batch{.count = 22, .horizon = 3, .actions = actions, .gradients = true};
  std::vector<double> slopes = actions;
  std::ranges::for_each(slopes, [](double& value) { value *= 2; });
  CHECK(simulator.run(batch).action_gradients == slopes);
  actions[GENERATE(7, 65)] = std::nan("");
  CHECK_THAT(error_from([&] { simulator.run(batch); }), Catch::Contains("'u'"));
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
