#include "compiler/ground/known_data.hpp"
#include "compiler/ground/lane_evaluator.hpp"
#include "compiler/programs/episode.hpp"
#include "planner/solvers/plan_player.hpp"
#include "solver/smooth_model.hpp"
#include "support/models.hpp"
#include "support/problems.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {

TEST_CASE("A ground model takes the steps that execution does", "[solvers]") {
  constexpr int kSteps = 70;
  const Task task(checked_model(GENERATE(network(7, 0), workshop(4, false))), false);
  const std::unique_ptr<GroundModel> ground = ground_task(task);
  REQUIRE(ground);
  Random random(3);
  std::vector<double> steps;
  for (int step = 0; step < kSteps; ++step) {
    for (const PlanSlot& slot : task.slots()) {
      steps.push_back(std::lerp(slot.default_value, slot.start_range().second, 0.7 * random.uniform()));
    }
  }
  const Start start{encode_start(task.dynamics(), task.model().initial_state), kSteps, 1};
  GroundPath path(*ground, kSteps);
  const Score score = PlanPlayer(task).play(start, steps, {}, &path);
  REQUIRE(path.steps > 2);

  Columns data(ground->data.size(), kSteps);
  KnownData(*ground).fill(start.state, kSteps, data);
  std::vector<Value> outputs = map_to_vector(ground->states, &GroundState::next);
  outputs.push_back(ground->reward);
  Columns results(outputs.size(), kSteps);
  LaneEvaluator evaluator(outputs);
  evaluator.bind(Array::State, path.states);
  evaluator.bind(Array::Action, path.actions);
  evaluator.bind(Array::Tape, data);
  evaluator.run(path.steps, results);
  double total = 0;
  for (int step = 0; step < path.steps; ++step) {
    total += results[ground->states.size()][step];
    for (std::size_t i = 0; i < ground->states.size() && step + 1 < path.steps; ++i) {
      CHECK(results[i][step] == Approx(path.states[i][step + 1]).epsilon(1e-12));
    }
  }
  CHECK(total == Approx(score.value).epsilon(1e-12));
}

TEST_CASE("A smooth model's derivatives match finite differences", "[solvers]") {
  const Task task(checked_model(model_of(R"(
    pvariables {
      x : {state-fluent, real, default = 1}; y : {state-fluent, real, default = 1};
      p : {action-fluent, real, default = 0}; q : {action-fluent, real, default = 0};
    };
    cpfs { x' = max[x * sin[p], y - q] / (2 + cos[y]); y' = tanh[x * q] + pow[abs[p - y], 1.5]; };
    reward = -sqrt[x' * x' + y * y] * exp[q];
    state-invariants { x * y <= ln[3 + x * x]; };)")),
                  true);
  const std::unique_ptr<GroundModel> ground = ground_task(task);
  const SmoothModel model = make_smooth_model(*ground).value_or(SmoothModel());
  REQUIRE(model.parts.size() == 1);
  const SmoothPart& part = model.parts[0];
  REQUIRE(part.variables() == 4);

  // Lane 0 is the point, and the others each have one variable moved.
  constexpr double kNudge = 1e-6;
  Columns point(4, 5);
  for (int i = 0; i < 4; ++i) {
    std::fill_n(point[i], 5, 0.3 + 0.25 * i);
    point[i][i + 1] += kNudge;
  }
  const Columns ones(std::max(model.parameters.size(), part.functions.size()), 5, 1);
  const Columns smoothing(1, 5, 0.2);
  const auto run = [&](const std::vector<Value>& outputs) {
    LaneEvaluator evaluator(outputs);
    evaluator.bind(Array::Action, point);
    evaluator.bind(Array::State, point[2], point.stride());
    evaluator.bind(Array::Tape, ones);
    evaluator.bind(Array::Adjoint, ones);
    evaluator.bind(Array::Setting, smoothing);
    Columns results(outputs.size(), 5);
    evaluator.run(5, results);
    return results;
  };
  const Columns values = run(part.functions);
  const Columns derivatives = run(part.derivatives);
  Columns gradient(4, 5);
  for (std::size_t entry = 0; const auto [row, column] : part.jacobian) {
    CHECK(derivatives[entry][0] == Approx((values[row][column + 1] - values[row][0]) / kNudge).margin(1e-4));
    std::transform(gradient[column], gradient[column] + 5, derivatives[entry++], gradient[column],
                   std::plus());
  }
  CHECK(part.hessian.size() == 10);
  for (std::size_t entry = part.jacobian.size(); const auto [row, column] : part.hessian) {
    CHECK(derivatives[entry++][0] ==
          Approx((gradient[row][column + 1] - gradient[row][0]) / kNudge).margin(1e-3));
  }
}

TEST_CASE("What no action reaches is data, and what does not interact is a part of its own", "[solvers]") {
  const Task task(checked_model(model_of(R"(
    types { k : object; };
    pvariables {
      t : {state-fluent, real, default = 0}; x(k) : {state-fluent, real, default = 0};
      u(k) : {action-fluent, real, default = 0};
    };
    cpfs { t' = t + 0.1; x'(?k) = x(?k) + u(?k) + sin[t]; };
    reward = -exp[t] * (sum_{?k : k} pow[x(?k), 2]);
    action-preconditions { forall_{?k : k} [abs[u(?k)] <= 1]; };)",
                                         "objects { k : {a, b, c}; };")),
                  true);
  const std::unique_ptr<GroundModel> ground = ground_task(task);
  CHECK(ground->states.size() == 3);
  CHECK(ground->constraints.empty());
  const SmoothModel model = make_smooth_model(*ground).value_or(SmoothModel());
  REQUIRE(model.parts.size() == 3);
  CHECK(model.parts[2].is_quadratic);
  CHECK_FALSE(model.has_frozen);
}

} // namespace gradplan::testing
