#include "support/models.hpp"
#include "support/probes.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

Task rewarded_by(const std::string& type, const std::string& reward) {
  return {checked_model(model_of("pvariables { x : { state-fluent, real, default = 0.0 };"
                                 "u : { action-fluent, " +
                                 type + ", default = 0 }; }; cpfs { x' = x; }; reward = " + reward + ";")),
          false};
}

double slope(const Task& task, double at, Experiment experiment = {}) {
  experiment.horizon = 1;
  return gradients(backend_of(DeviceKind::Reference), task, experiment, {{at}})[0][0];
}

} // namespace

TEST_CASE("Comparisons of whole numbers slope towards where they hold, from far away", "[gradient]") {
  const double at = GENERATE(-20.0, 1.0, 5.0, 30.0);
  CHECK(slope(rewarded_by("int", "u > 3"), at) > 0);
  CHECK(slope(rewarded_by("int", "u >= 3"), at) > 0);
  CHECK(slope(rewarded_by("int", "u < 3"), at) < 0);
  CHECK(slope(rewarded_by("int", "u == 3"), at) * (3 - at) > 0);
  CHECK(slope(rewarded_by("int", "u ~= 3"), at) * (3 - at) < 0);
}

TEST_CASE("Exact values keep the slopes of the smooth ones", "[gradient]") {
  for (const char* reward : {"u > 0.5", "floor[u]", "round[u]", "sgn[u]", "Bernoulli(u)", "Poisson(u)"}) {
    CAPTURE(reward);
    const Task task = rewarded_by("real", reward);
    CHECK(slope(task, 0.25) > 0.1);
    CHECK(slope(task, 0.25, {.hardness = 1, .sampling = 1}) == Approx(slope(task, 0.25)));
  }
}

TEST_CASE("Hardness decides the value that later operations see", "[gradient]") {
  const Task task = rewarded_by("real", "pow[floor[u], 2]");
  CHECK(slope(task, 2.25, {.hardness = 0}) == Approx(2 * 1.75));
  CHECK(slope(task, 2.25, {.hardness = 1}) == Approx(2 * 2));
}

TEST_CASE("Without relaxation a step has no slope", "[gradient]") {
  const Task task = rewarded_by("real", "(u > 0.5) + floor[u] + Bernoulli(u) + 2 * u");
  CHECK(slope(task, 0.25, {.relax = false}) == Approx(2));
  CHECK(slope(task, 0.25) > 4);
}

} // namespace gradplan::testing
