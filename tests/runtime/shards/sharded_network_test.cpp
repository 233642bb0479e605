#include "api/access.hpp"
#include "planner/network/network_kernels.hpp"
#include "planner/network/network_recipe.hpp"
#include "support/fleets.hpp"
#include "support/gpu.hpp"
#include "support/problems.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

/// Two networks under CVaR, through everything that a race does to them. Each row ends with the level.
Rows trained(const Backend& backend, int epochs = 3) {
  PlanOptions options;
  options.policy = PolicyKind::Network;
  options.network.hidden = {9};
  options.horizon = 5;
  options.plans = 2;
  options.samples = 37;
  options.objective = {Objective::Kind::Cvar, 0.3};
  const Task task(checked_model(network(3)), true, true);
  const Setup setup(task, options);
  const Blueprint blueprint(task, setup);
  NetworkKernels kernels(blueprint, backend);
  NetworkBank& bank = kernels.bank;
  kernels.trainer.load(bank);
  Random random(1);
  for (int row = 0; row < 2; ++row) {
    bank.write(row, blueprint.draw(0.7, 1, random));
    NetworkRecipe().apply(bank.settings(), row, 0.01, 1, 1);
    bank.settings().set(row, kernel::Spread, 1);
  }
  kernels.trainer.run(bank, 2, 0, epochs);
  bank.settings().set(1, kernel::Rate, 0.02);
  kernels.trainer.run(bank, 2, epochs, epochs);
  bank.copy(1, 0);
  bank.forget(1);
  kernels.trainer.run(bank, 1, 2 * epochs, epochs);
  kernels.trainer.run(bank, 2, 3 * epochs, epochs);
  Rows rows(2, std::vector<double>(bank.stride()));
  for (int row = 0; row < 2; ++row) {
    bank.arrays().front()->read(row, 0, rows[row]);
    rows[row].push_back(bank.settings().get(row, kernel::Level));
  }
  return rows;
}

void check_shards(DeviceKind kind, const std::vector<std::vector<double>>& fleets) {
  const Rows alone = trained(backend_of(kind));
  CHECK(distance(alone, trained(backend_of(kind), 0)) > 0.01);
  for (const std::vector<double>& speeds : fleets) {
    CAPTURE(speeds);
    CHECK(distance(trained(fleet_of(kind, speeds)), alone) < 1e-8);
  }
}

} // namespace

TEST_CASE("One, two and three shards, even or not, train networks as one device does", "[shards][network]") {
  check_shards(DeviceKind::Cpu, {{1}, {1, 1}, {1, 1, 1}, {5, 1, 3}});
  check_shards(DeviceKind::Reference, {{1, 2}});
}

TEST_CASE("NCCL's single rank and two shards on one GPU train networks as one does",
          "[gpu][shards][network]") {
  SKIP_WITHOUT_GPU();
  check_shards(DeviceKind::Gpu, {{1}, {1, 1}});
}

} // namespace gradplan::testing
