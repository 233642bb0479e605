#include "support/gpu.hpp"
#include "support/models.hpp"

#include <gradplan/rollouts.hpp>

#include <catch2/catch.hpp>

#include <cmath>

namespace gradplan::testing {
namespace {

void check_score_maths(DeviceKind device) {
  const Model model = model_of(R"(
    pvariables {
      s : {state-fluent, real, default = 0}; c : {state-fluent, real, default = 0}; t : {state-fluent, real, default = 0};
      q : {state-fluent, real, default = 0}; r : {state-fluent, real, default = 0};
      a : {action-fluent, real, default = 0}; b : {action-fluent, real, default = 1};
    };
    cpfs { s' = sin[a]; c' = cos[a]; t' = tan[a]; q' = a / b; r' = sqrt[abs[a]]; };
    reward = 0;)");
  std::vector<double> actions{0, 3, 6, 3, 49, 7, 1, 0, -1e-20, 1e10, 3.14159274F, 1, 1.57079637F, 1};
  for (int i = 1; i <= 2000; ++i) {
    actions.push_back(static_cast<float>(std::pow(-1.0115, i) * 1e-5));
    actions.push_back(i % 97 + 1);
  }
  const int count = static_cast<int>(actions.size()) / 2;
  const RolloutResults results = BatchSimulator(model, {.device = device, .precision = Precision::F32})
                                     .run({.count = count, .actions = actions, .trajectories = true});
  double worst = 0;
  int inexact = 0;
  for (int row = 0; row < count; ++row) {
    const auto a = static_cast<float>(actions[2 * row]);
    const double* found = &results.states[5 * row];
    for (const double expected : {std::sin(1.0 * a), std::cos(1.0 * a), std::tan(1.0 * a)}) {
      const double error = std::abs(*found++ - expected) / (std::abs(expected) + 1e-30);
      worst = error <= worst ? worst : error;
      REQUIRE(std::isfinite(error));
    }
    inexact += found[0] != a / static_cast<float>(actions[2 * row + 1]) || found[1] != std::sqrt(std::abs(a))
                   ? 1
                   : 0;
  }
  CHECK(worst < 5e-7);
  CHECK(inexact == 0);
}

} // namespace

TEST_CASE("A CPU's scores in f32 have exact quotients and roots, and accurate angles", "[kernels]") {
  check_score_maths(DeviceKind::Cpu);
}

TEST_CASE("A GPU's scores in f32 have exact quotients and roots, and accurate angles", "[gpu][kernels]") {
  SKIP_WITHOUT_GPU();
  check_score_maths(DeviceKind::Gpu);
}

} // namespace gradplan::testing
