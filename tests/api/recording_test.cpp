#include "support/expressions.hpp"
#include "support/models.hpp"
#include "support/planning.hpp"

#include <catch2/catch.hpp>

#include <cmath>

namespace gradplan::testing {
namespace {

Model tank() {
  return model_of(R"(
    types { side : {@low, @high}; };
    pvariables {
      level : { state-fluent, real, default = 5.0 };
      age : { state-fluent, int, default = 0 };
      rain : { interm-fluent, real };
      tide : { interm-fluent, side };
      gauge : { observ-fluent, real };
      release : { action-fluent, real, default = 0.0 };
    };
    cpfs {
      rain = Uniform(0, 2);
      tide = if (rain > 1) then @high else @low;
      level' = level + rain - release;
      age' = age + 1;
      gauge = 2 * level';
    };
    reward = -level;
    action-preconditions { release >= 0; release <= level; };
    state-invariants { level >= 0 ^ level <= 100; };)",
                  "horizon = 4; discount = 0.5;");
}

} // namespace

TEST_CASE("Recorded episodes hold intermediate fluents, observations and bounds", "[recording]") {
  Execution execution = on(GENERATE(DeviceKind::Reference, DeviceKind::Cpu));
  execution.precision = Precision::F64;
  const Evaluation evaluation =
      Simulator(tank(), execution)
          .evaluate(Baseline::Random, 0, {.episodes = 3, .trajectories = 9, .details = true});
  REQUIRE(evaluation.trajectories.size() == 3);
  CHECK(evaluation.state_bounds.at(0).lower == 0);
  CHECK(evaluation.state_bounds.at(0).upper == 100);
  CHECK(evaluation.state_bounds.at(1).upper == HUGE_VAL);
  double sum = 0;
  for (const Trajectory& episode : evaluation.trajectories) {
    sum += episode.discounted_return;
    const Step& step = episode.steps.at(3);
    CHECK(episode.final_state[0] == Approx(step.state[0] + step.intermediate.at(0) - step.action[0]));
    CHECK(step.intermediate.at(1) == (step.intermediate[0] > 1 ? 1 : 0));
    CHECK(step.observation.at(0) == Approx(2 * episode.final_state[0]));
    CHECK(step.action_bounds.at(0).lower == 0);
    CHECK(step.action_bounds.at(0).upper == Approx(step.state[0]));
  }
  CHECK(evaluation.mean == Approx(sum / 3));
  CHECK(evaluation.standard_error > 0);
}

TEST_CASE("Recording keeps within its limit and does not change the score", "[recording]") {
  const Execution execution = on(GENERATE(DeviceKind::Reference, DeviceKind::Cpu));
  const auto evaluate = [&](const EvaluationOptions& options) {
    return Simulator(tank(), execution).evaluate(Baseline::Random, 0, options);
  };
  const Evaluation plain = evaluate({.episodes = 40, .trajectory_limit = 15});
  const Evaluation two = evaluate({.episodes = 40, .trajectories = 5, .trajectory_limit = 47});
  CHECK(plain.trajectories.empty());
  CHECK(two.trajectories.size() == 2);
  CHECK(two.mean == plain.mean);
  CHECK(evaluate({.episodes = 40, .trajectories = 7, .details = true}).mean == Approx(plain.mean));
}

} // namespace gradplan::testing
