#include "solver/lbfgs.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {

TEST_CASE("L-BFGS follows a curved valley to its end, or to a bound", "[solvers]") {
  const double most = GENERATE(5.0, 0.5);
  Lbfgs descent(Eigen::Vector2d(-1.2, 1), Eigen::Vector2d(-5, -5), Eigen::Vector2d(most, 5),
                Eigen::Vector2d(1, 1));
  int evaluations = 0;
  for (bool goes_on = true; goes_on && evaluations < 300; ++evaluations) {
    const double x = descent.trial()[0];
    const double across = descent.trial()[1] - x * x;
    goes_on = descent.tell(1 + (1 - x) * (1 - x) + 100 * across * across,
                           Eigen::Vector2d(2 * (x - 1) - 400 * x * across, 200 * across));
  }
  const double expected = std::min(most, 1.0);
  CHECK(descent.residual());
  CHECK(descent.best()[0] == Approx(expected).margin(1e-5));
  CHECK(descent.best()[1] == Approx(expected * expected).margin(1e-5));
}

} // namespace gradplan::testing
