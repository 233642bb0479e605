#include "planner/execution/precision.hpp"
#include "support/planning.hpp"
#include "support/plants.hpp"
#include "support/problems.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

Model account(const std::string& start, const std::string& reward) {
  return model_of("pvariables { x : {state-fluent, real, default = " + start +
                  R"(}; u : {action-fluent, real, default = 0}; };
    cpfs { x' = x + 2 * u - u * u; };
    action-preconditions { u >= 0; u <= 3; };
    reward = )" + reward +
                  ";");
}

bool loses_signal(const Model& model) {
  return loses_signal_in_f32(Task(checked_model(model), true));
}

} // namespace

TEST_CASE("The trial finds changes that are too small for f32", "[precision]") {
  CHECK(loses_signal(account("300000000.0", "x' - x")));
  CHECK(loses_signal(account("300000000.0", "x > 300000008")));
  CHECK(loses_signal(account("0", "(u + 900000000) - 900000000")));
}

TEST_CASE("The trial leaves ordinary, unstable and discrete models in f32", "[precision]") {
  CHECK_FALSE(loses_signal(account("293.0", "x' - x")));
  CHECK_FALSE(loses_signal(regulator(1.5, 100)));
  CHECK_FALSE(loses_signal(network(5)));
  CHECK_FALSE(loses_signal(workshop(5)));
}

TEST_CASE("Gradient steps get f64 where they need it, or else a warning", "[precision]") {
  PlanOptions options = cpu_options(Mode::Offline, 600);
  options.execution.precision = Precision::Auto;
  const Planned chosen = plan_and_play(account("300000000.0", "x' - x"), options);
  CHECK(chosen.statistics.precision == Precision::F64);
  CHECK(chosen.evaluation.mean == Approx(10).epsilon(1e-3));
  CHECK(chosen.warnings.empty());
  CHECK(plan_and_play(account("3.0", "x' - x"), options).statistics.precision == Precision::F32);

  options.execution.precision = Precision::F32;
  const Planned forced = plan_and_play(account("300000000.0", "x' - x"), options);
  CHECK(forced.statistics.precision == Precision::F32);
  CHECK_THAT(forced.warnings.at(0), Catch::Contains("too small beside its values for f32"));
}

} // namespace gradplan::testing
