#include "engine/round/network_edits.hpp"
#include "planner/population/network_design.hpp"
#include "planner/population/search_spaces.hpp"
#include "support/device_groups.hpp"
#include "support/gpu.hpp"
#include "support/problems.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

/// Two networks under CVaR, through everything that a search does to them. Each row ends with the level.
Rows trained_networks(const Devices& devices, int epochs = 3) {
  PlanOptions options;
  options.policy = PolicyKind::Network;
  options.network.hidden = {9};
  options.horizon = 5;
  options.plans = 2;
  options.samples = 37;
  options.objective = {Objective::Kind::Cvar, 0.3};
  const Task task(checked_model(network(3)), true, true);
  const Setup setup(task, options);
  const NetworkDesign design(task, setup);
  const auto trainer = Trainer::make(devices, design.job());
  trainer->load();
  Random random(1);
  for (int row = 0; row < 2; ++row) {
    std::vector<double> policy;
    flatten(design.draw(0.7, 1, random), lay_out(design.job().network->shape, devices.backend), policy);
    trainer->store(ParameterStore::kPolicy).write(row, policy);
    write_settings(spaces::kNetworks, standard_values(spaces::kNetworks), trainer->settings(), row);
    trainer->settings().set(row, kernel::Spread, 1);
  }
  const Start start{start_of(task), options.horizon};
  const auto count = static_cast<unsigned>(epochs);
  trainer->train({start, 2, 0, epochs});
  trainer->settings().set(1, kernel::Rate, 0.02);
  trainer->train({start, 2, count, epochs});
  NetworkEdits edits(*trainer, design.flags());
  std::vector<double> second(trainer->store({}).policy_size());
  edits.copy(1, 0);
  edits.read(1, second);
  edits.write(1, second);
  trainer->train({start, 1, 2 * count, epochs});
  trainer->train({start, 2, 3 * count, epochs});
  Rows rows(2, std::vector<double>(trainer->parameters().slots()));
  for (int row = 0; row < 2; ++row) {
    trainer->parameters().read(row, 0, rows[row]);
    rows[row].push_back(trainer->settings().get(row, kernel::Level));
  }
  return rows;
}

void check_network_shards(DeviceKind kind, const std::vector<std::vector<double>>& groups) {
  const Rows alone = trained_networks({backend_of(kind)});
  CHECK(distance(alone, trained_networks({backend_of(kind)}, 0)) > 0.01);
  for (const std::vector<double>& speeds : groups) {
    CAPTURE(speeds);
    CHECK(distance(trained_networks(group_with_speeds(kind, speeds)), alone) < 1e-8);
  }
}

} // namespace

TEST_CASE("One, two and three shards, even or not, train networks as one device does", "[shards][network]") {
  check_network_shards(DeviceKind::Cpu, {{1}, {1, 1}, {1, 1, 1}, {5, 1, 3}});
  check_network_shards(DeviceKind::Reference, {{1, 2}});
}

TEST_CASE("NCCL's single rank and two shards on one GPU train networks as one does",
          "[gpu][shards][network]") {
  SKIP_WITHOUT_GPU();
  check_network_shards(DeviceKind::Gpu, {{1}, {1, 1}});
}

} // namespace gradplan::testing
