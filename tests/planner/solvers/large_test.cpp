#include "support/gpu.hpp"
#include "support/models.hpp"
#include "support/planning.hpp"
#include "support/problems.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

/// All 500 actions meet in one term, which is more than the interior point takes.
void check_large_model(DeviceKind device) {
  const Model model = model_of(R"(
    types { k : object; };
    pvariables { x : {state-fluent, real, default = 0}; u(k) : {action-fluent, real, default = 0}; };
    cpfs { x' = x; };
    reward = -pow[(sum_{?k : k} u(?k)) - 501, 2] - (sum_{?k : k} pow[u(?k), 2]);)",
                               "objects { k : {" + object_list(500) + "}; }; horizon = 1;");
  PlanOptions options = cpu_options();
  options.execution.device = device;
  const Planned planned = plan_and_play(model, options);
  CHECK(planned.evaluation.mean == Approx(-501).epsilon(1e-10));
  CHECK(planned.statistics.method == "l-bfgs");
  CHECK(planned.statistics.status == Status::Converged);
}

} // namespace

TEST_CASE("L-BFGS finishes a model that is too large for the interior point", "[solvers]") {
  check_large_model(DeviceKind::Cpu);
}

TEST_CASE("L-BFGS finishes a large model on a GPU", "[gpu][solvers]") {
  SKIP_WITHOUT_GPU();
  check_large_model(DeviceKind::Gpu);
}

} // namespace gradplan::testing
