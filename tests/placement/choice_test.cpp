#include "planner/search/rounds.hpp"
#include "support/paths.hpp"

#include <catch2/catch.hpp>

namespace gradplan {
namespace {

const Candidate cpu{Schedule::Cpu, {.epoch = 1e-3}};
const Candidate gpu{Schedule::Gpu, {.epoch = 1e-4}, 0.45};

Schedule choose(const Workload& workload, const std::vector<Candidate>& candidates = {cpu, gpu}) {
  return quickest(workload, candidates).schedule;
}

Workload workload_of(const PlanOptions& options) {
  const Task task(checked_model(Model::load({testing::example_file("lqr.rddl")})), true);
  return expected_workload(Setup(task, options));
}

} // namespace

TEST_CASE("The GPU is chosen once the epochs repay its start", "[placement]") {
  CHECK(choose({.epochs = 499}) == Schedule::Cpu);
  CHECK(choose({.epochs = 501}) == Schedule::Gpu);
  CHECK(choose({.decisions = 10, .epochs = 51}) == Schedule::Gpu);
  CHECK(choose({.decisions = 10, .horizon_share = 0.5, .epochs = 51}) == Schedule::Cpu);
  CHECK(choose({.epochs = 0}) == Schedule::Cpu);
  CHECK(choose({.epochs = 1e9}, {cpu, {Schedule::Gpu, cpu.cost}}) == Schedule::Cpu);
}

TEST_CASE("Under a time limit, schedules are compared over the epochs that the CPU fits in", "[placement]") {
  const std::vector<double> seconds = expected_seconds({.seconds = 2}, std::vector{cpu, gpu});
  CHECK(seconds[0] == Approx(2));
  CHECK(seconds[1] == Approx(0.45 + 0.2));
  CHECK(choose({.seconds = 0.4}) == Schedule::Cpu);
  CHECK(choose({.decisions = 40, .seconds = 0.1}) == Schedule::Gpu);
  CHECK(choose({.epochs = 100, .seconds = 60}) == Schedule::Cpu);
  CHECK(choose({.epochs = 1e9, .seconds = 0.4}) == Schedule::Cpu);
}

TEST_CASE("Costly rounds split a schedule, or keep it on the CPU", "[placement]") {
  const Candidate slow_rounds{Schedule::Gpu, {.epoch = 1e-4, .round = 0.05}, 0.45};
  const Candidate split{Schedule::Split, {.epoch = 1e-4, .round = 0.005}, 0.45};
  CHECK(choose({.epochs = 1e4, .round_epochs = 25}, {cpu, slow_rounds}) == Schedule::Cpu);
  CHECK(choose({.epochs = 1e4, .round_epochs = 1000}, {cpu, slow_rounds}) == Schedule::Gpu);
  CHECK(choose({.epochs = 1e4, .round_epochs = 25}, {cpu, slow_rounds, split}) == Schedule::Split);
}

TEST_CASE("Expected work counts decisions and the shrinking look-ahead", "[placement]") {
  PlanOptions options;
  options.horizon = 4;
  options.budget.epochs = 100;
  CHECK(workload_of(options).decisions == 1);
  CHECK(workload_of(options).horizon_share == 1);
  CHECK(workload_of(options).epochs == 100);

  options.mode = Mode::Online;
  CHECK(workload_of(options).decisions == 4);
  CHECK(workload_of(options).horizon_share == Approx((4 + 3 + 2 + 1) / 16.0));
  options.look_ahead = 2;
  CHECK(workload_of(options).horizon_share == Approx((2 + 2 + 2 + 1) / 8.0));

  options.budget = {};
  CHECK(std::isfinite(workload_of(options).epochs + workload_of(options).seconds));
}

} // namespace gradplan
