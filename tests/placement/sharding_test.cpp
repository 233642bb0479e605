#include "core/files.hpp"
#include "placement/placement.hpp"
#include "placement/sharding.hpp"
#include "planner/agents/agent.hpp"
#include "planner/agents/profiled_job.hpp"
#include "planner/population/network_design.hpp"
#include "planner/population/training_jobs.hpp"
#include "support/device_groups.hpp"
#include "support/environment.hpp"
#include "support/fake_gpu.hpp"
#include "support/models.hpp"
#include "support/paths.hpp"
#include "support/problems.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

using Catch::Contains;

/// Each action of an episode that stays in the initial state.
Rows actions(const Model& model, PlanOptions options, int shards) {
  options.execution.gpu_count = shards;
  const std::atomic<bool> cancelled = false;
  const std::unique_ptr<Agent> agent = make_agent(model, options, {cancelled, cpu_for_gpu});
  Rows rows;
  for (int step = 0; step < options.horizon; ++step) {
    const std::span<const double> action = agent->act(step, agent->task().model().initial_state);
    rows.emplace_back(action.begin(), action.end());
  }
  const PlanStatistics statistics = agent->statistics();
  int rollouts = 0;
  for (const DeviceShare& share : statistics.shares) {
    rollouts += share.plans * share.samples;
  }
  CHECK(std::ssize(statistics.shares) == shards);
  CHECK(rollouts == statistics.plans * statistics.samples);
  return rows;
}

/// A machine with two fake GPUs, on which nothing has been measured.
struct TwoCards {
  TwoCards() {
    options.samples = 1 << 20;
    options.budget.epochs = 100'000;
    options.execution.on_warning = [this](const std::string& message) { warnings += message; };
  }

  OpenBackend opener() {
    return [this](DeviceKind kind, const Execution& execution) {
      const int gpu = execution.gpus.empty() ? 0 : execution.gpus.front();
      Backend backend = cards.at(gpu).opener()(kind, execution);
      backend.gpu = gpu;
      backend.visible_gpus = 2;
      return backend;
    };
  }

  std::vector<DeviceShare> place() {
    const Task task(checked_model(model), true);
    const Setup setup(task, options);
    return gradplan::place(placement_job(task, setup, plan_job(task, setup)), opener()).trainer->shares();
  }

  [[nodiscard]] TimingCache timings() const {
    const Task task(checked_model(model), true);
    const Setup setup(task, options);
    return TimingCache(placement_job(task, setup, plan_job(task, setup)));
  }

  void remember_one_gpu(double epoch) const {
    timings().record_cost(Schedule::Cpu, {.epoch = 1});
    timings().record_cost(Schedule::Gpu, {.epoch = epoch});
  }

  ScratchFolder folder;
  ScopedVariable cache{"GRADPLAN_CACHE_DIR", folder.path() / "cache"};
  Model model = Model::load({example_file("reservoirs.rddl")});
  PlanOptions options;
  std::array<FakeGpu, 2> cards;
  std::string warnings;
};

} // namespace

TEST_CASE("A planner's actions do not depend on the number of shards", "[shards]") {
  PlanOptions options;
  options.execution.precision = Precision::F64;
  options.horizon = 4;
  options.budget.epochs = 20;
  std::tie(options.mode, options.plans, options.samples) =
      GENERATE(std::tuple{Mode::Offline, 1, 50}, std::tuple{Mode::Online, 1, 50},
               std::tuple{Mode::Online, 70, 2}, std::tuple{Mode::Hindsight, 1, 35});
  const Model model = network(5);
  const Rows alone = actions(model, options, 1);
  CHECK(distance(actions(model, options, 2), alone) < 1e-9);
  CHECK(distance(actions(model, options, 3), alone) < 1e-9);
  options.execution.seed = 1;
  CHECK(distance(actions(model, options, 1), alone) > 1e-7);
}

TEST_CASE("Devices that share out plans score them as one device does", "[shards]") {
  const Task task(checked_model(network(5)), true);
  const Experiment experiment{.plans = GENERATE(4, 70), .horizon = 4};
  TrainingJob job = descent_job(task, experiment);
  job.exact_step = task.exact_step();
  job.objective = {Objective::Kind::Cvar, 0.5};
  const auto values = [&](const Devices& devices) {
    const Kernels kernels = Kernels::make(devices, job);
    load_plans(*kernels.trainer, experiment, random_plans(task, experiment));
    std::vector<double> found;
    for (const Score& score : kernels.trainer->evaluate(
             *kernels.evaluator, {{start_of(task), experiment.horizon, 0.9}, experiment.plans, 6, 1})) {
      found.insert(found.end(), {score.value, score.broken});
    }
    return found;
  };
  const std::vector<double> alone = values({backend_of(DeviceKind::Cpu)});
  CHECK(largest(alone) > 1);
  CHECK(distance(values(group_with_speeds(DeviceKind::Cpu, {1, 3, 2})), alone) < 1e-12);
}

TEST_CASE("A request for GPUs that contradicts itself is refused", "[shards]") {
  const auto refusal = [](DeviceKind device, std::vector<int> gpus, int count) {
    Execution execution;
    std::tie(execution.device, execution.gpus, execution.gpu_count) = std::tie(device, gpus, count);
    return error_from([&] { named_gpus(execution); }, Error::Kind::Usage);
  };
  CHECK_THAT(refusal(DeviceKind::Cpu, {0}, 0), Contains("another device"));
  CHECK_THAT(refusal(DeviceKind::Auto, {0, 1}, 3), Contains("differs"));
  CHECK_THAT(refusal(DeviceKind::Auto, {-1}, 0), Contains("from 0"));
  CHECK_THAT(refusal(DeviceKind::Gpu, {}, -1), Contains("from 1"));
  CHECK(refusal(DeviceKind::Gpu, {1, 1}, 2) == "(no error)");
}

TEST_CASE_METHOD(TwoCards, "Named GPUs share the batch, which is the total", "[shards][placement]") {
  options.samples = 0;
  options.batch = 101;
  options.execution.gpus = {1, 0, 1};
  const std::vector<DeviceShare> shares = place();
  REQUIRE(shares.size() == 3);
  CHECK(std::tuple(shares[0].gpu, shares[1].gpu, shares[2].gpu) == std::tuple(1, 0, 1));
  CHECK(std::tuple(shares[0].samples, shares[1].samples, shares[2].samples) == std::tuple(34, 34, 33));
}

TEST_CASE_METHOD(TwoCards, "A second GPU is started only where it may pay", "[shards][placement]") {
  std::size_t expected = 1;
  SECTION("a long job with a large batch") {
    remember_one_gpu(0.01);
    timings().record_cost(Schedule::Gpu, {.epoch = 0.006}, 2);
    expected = 2;
  }
  SECTION("one that has not been timed on two") {
    options.samples = 1 << 16;
    remember_one_gpu(0.5);
    expected = 2;
  }
  SECTION("a job too short to repay the start") {
    options.budget.epochs = 100;
    remember_one_gpu(0.01);
  }
  SECTION("an epoch shorter than the sum") {
    remember_one_gpu(2e-5);
  }
  SECTION("a batch that does not fill one card") {
    options.samples = 4;
    remember_one_gpu(0.01);
  }
  SECTION("two were slower the last time") {
    remember_one_gpu(0.01);
    timings().record_cost(Schedule::Gpu, {.epoch = 0.02}, 2);
  }
  const std::vector<DeviceShare> shares = place();
  CHECK(shares.front().device == DeviceKind::Gpu);
  CHECK(shares.size() == expected);
  CHECK(cards[1].starts == static_cast<int>(expected) - 1);
  CHECK(warnings.empty());
}

TEST_CASE_METHOD(TwoCards, "A second GPU that fails leaves the first to plan", "[shards][placement]") {
  cards[1].fault = GENERATE(FakeGpu::Fault::Absent, FakeGpu::Fault::Full, FakeGpu::Fault::Crashes);
  remember_one_gpu(0.01);
  const std::vector<DeviceShare> shares = place();
  REQUIRE(shares.size() == 1);
  CHECK(shares.front().device == DeviceKind::Gpu);
  CHECK_THAT(warnings, Contains("on one GPU") && Contains("card"));
}

TEST_CASE_METHOD(TwoCards, "Unlike devices are timed once, and get shares by speed", "[shards]") {
  const auto cpu = [](int threads) { return backend_of(DeviceKind::Cpu, Precision::F32, threads); };
  TimingCache book = timings();
  int timings = 0;
  const auto shares = [&](const std::vector<Backend>& backends) {
    const std::shared_ptr<DeviceGroup> group = group_of(backends, nullptr).group;
    set_speeds(*group, book, [&] {
      ++timings;
      return std::vector{3.0, 1.0, 3.3};
    });
    const Division division = group->divide({.samples = 600});
    return std::vector{division.shards[0].samples, division.shards[1].samples, division.shards[2].samples};
  };
  CHECK(shares({cpu(1), cpu(1), cpu(1)}) == std::vector{200, 200, 200});
  CHECK(timings == 0);
  CHECK(shares({cpu(1), cpu(2), cpu(1)}) == std::vector{120, 360, 120});
  CHECK(shares({cpu(2), cpu(1), cpu(1)}) == std::vector{360, 120, 120});
  CHECK(timings == 1);
}

TEST_CASE("Devices of different kinds time themselves, and train together", "[shards]") {
  PlanOptions options;
  options.execution.precision = Precision::F64;
  options.horizon = 4;
  options.budget.epochs = 12;
  options.learning_rate = 0.01;
  options.samples = 50;
  options.policy = GENERATE(PolicyKind::Plan, PolicyKind::Network);
  options.network.hidden = {8};
  const Model model = network(5);
  const Rows alone = actions(model, options, 1);
  const OpenBackend unlike = [](DeviceKind /*kind*/, const Execution& execution) {
    return backend_of(DeviceKind::Cpu, Precision::F64, 1 + execution.gpus.front());
  };
  options.execution.gpus = {0, 1};
  const std::atomic<bool> cancelled = false;
  const std::unique_ptr<Agent> agent = make_agent(model, options, {cancelled, unlike});
  CHECK(distance(agent->act(0, agent->task().model().initial_state), alone[0]) < 1e-6);
}

TEST_CASE_METHOD(TwoCards, "A network tries the GPU only for a long job, and can do without", "[placement]") {
  options.policy = PolicyKind::Network;
  options.network.hidden = {8};
  options.samples = 4096;
  options.horizon = 4;
  cards[0].fault = FakeGpu::Fault::Absent;
  const auto placed = [&](std::int64_t epochs) {
    options.budget.epochs = epochs;
    const Task task(checked_model(model), true, true);
    const Setup setup(task, options);
    return gradplan::place(placement_job(task, setup, NetworkDesign(task, setup).job()), opener())
        .trainer->backend()
        .kind;
  };
  CHECK(placed(1) == DeviceKind::Cpu);
  CHECK(cards[0].starts == 0);
  CHECK(placed(100'000'000) == DeviceKind::Cpu);
  CHECK(cards[0].starts == 1);
  CHECK_THAT(warnings, Contains("on the CPU") && Contains("there is no card"));
}

TEST_CASE("A network's profile has the parts of its epoch", "[profile][network]") {
  ProfileOptions asked{.sample_seconds = 0.002, .sweep = false};
  asked.plan.execution = {.device = DeviceKind::Cpu, .precision = Precision::F64};
  asked.plan.policy = PolicyKind::Network;
  asked.plan.network.hidden = {8};
  asked.plan.horizon = 4;
  asked.plan.batch = 50;
  const Profile found = profile(network(5), asked);
  REQUIRE(found.cpu);
  CHECK(std::pair(found.plans, found.samples) == std::pair(1, 50));
  std::vector<std::string> names;
  double epoch = 0;
  for (const KernelProfile& kernel : found.kernels) {
    names.push_back(kernel.name);
    epoch += kernel.per == "epoch" ? kernel.cpu_seconds.value() : 0;
  }
  CHECK(names ==
        std::vector<std::string>{"forward", "backward", "weight gradient", "update", "judge", "environment"});
  CHECK(epoch == Approx(found.cpu->epoch.median));
}

TEST_CASE_METHOD(TwoCards, "The profile compares every visible GPU on the same work", "[shards][profile]") {
  ProfileOptions asked{.plan = options, .sample_seconds = 0.002, .sweep = false};
  asked.plan.samples = 64;
  asked.plan.execution.device = DeviceKind::Gpu;
  const Profile profile = profile_model(model, asked, opener());
  REQUIRE(profile.gpus.size() == 2);
  for (int gpu = 0; gpu < 2; ++gpu) {
    const GpuProfile& card = profile.gpus[gpu];
    CHECK(card.gpu == gpu);
    CHECK(card.share == 0.5);
    CHECK(card.rollout_steps_per_second * card.epoch.median == Approx(64 * profile.horizon));
  }
  CHECK(profile.schedules.back().name == "gpus");
  REQUIRE_FALSE(profile.predictions.empty());
  CHECK(profile.predictions.front().epoch_seconds > 2e-5);

  cards[1].fault = FakeGpu::Fault::Full;
  const Profile partial = profile_model(model, asked, opener());
  CHECK(partial.gpus.size() == 1);
  CHECK_THAT(partial.warnings, Catch::VectorContains<std::string>("GPU 1 was not timed: the card is full"));
}

} // namespace gradplan::testing
