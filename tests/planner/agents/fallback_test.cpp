#include "core/files.hpp"
#include "placement/timing_cache.hpp"
#include "planner/pack/episode_scorer.hpp"
#include "support/environment.hpp"
#include "support/fake_gpu.hpp"
#include "support/planning.hpp"
#include "support/searches.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

using Catch::Contains;

/// Stands in for a device that cannot be made to fail: it throws at the next reading, once.
struct FailingClock final : Clock {
  [[nodiscard]] double now() const override {
    if (std::exchange(fails, false)) {
      throw Error(Error::Kind::Resource, "the card crashed");
    }
    return Clock::now();
  }

  mutable bool fails = false;
};

/// Its GPU crashes after a round of the given step.
struct FailingMachine {
  FailingMachine() {
    options.execution.device = DeviceKind::Gpu;
    options.execution.on_warning = [this](const std::string& message) { warnings += message; };
    options.on_progress = [this](const Progress& progress) {
      gpu.fault = progress.step >= failing_step ? FakeGpu::Fault::Crashes : gpu.fault;
    };
  }

  Model model = bowl();
  PlanOptions options = cpu_options(Mode::Offline, 400);
  FakeGpu gpu;
  std::atomic<bool> cancelled = false;
  FailingClock clock;
  PlannerContext context{cancelled, gpu.opener(), clock, [] { return std::string(); }, true};
  int failing_step = 0;
  std::string warnings;
};

} // namespace

TEST_CASE_METHOD(FailingMachine, "The CPU spends the rest of a budget when a chosen GPU fails", "[planner]") {
  const std::unique_ptr<Agent> agent = make_agent(model, options, context);
  REQUIRE(agent->statistics().device == DeviceKind::Gpu);
  CHECK(EpisodeScorer(context).evaluate(model, *agent, {}).mean > -0.05);
  CHECK(agent->statistics().device == DeviceKind::Cpu);
  CHECK(agent->statistics().epochs == 400);
  CHECK_THAT(warnings, Contains("on the CPU") && Contains("the card crashed"));
}

TEST_CASE_METHOD(FailingMachine, "The incumbent outlives the GPU", "[planner]") {
  options.start = std::make_shared<Policy>(make_policy(model, {3, true, StepPlan{{0}, {1, 1, 1}}, {}}));
  options.learning_rate = 5; // So large that no epoch finds it again.
  const std::unique_ptr<Agent> agent = make_agent(model, options, context);
  CHECK(EpisodeScorer(context).evaluate(model, *agent, {}).mean == 0);
  CHECK(agent->statistics().device == DeviceKind::Cpu);
}

TEST_CASE_METHOD(FailingMachine, "A network goes on from what it learned before its device failed",
                 "[planner]") {
  // The fake GPU has no cuBLAS, so the reference device stands in.
  context.open = [](DeviceKind kind, const Execution& execution) {
    return Backend::open(kind == DeviceKind::Gpu ? DeviceKind::Reference : kind, execution);
  };
  options.policy = PolicyKind::Network;
  options.network.hidden = {4};
  options.on_progress = [&](const Progress& progress) { clock.fails = progress.epochs == 400; };
  const std::unique_ptr<Agent> agent = make_agent(model, options, context);
  CHECK(EpisodeScorer(context).evaluate(model, *agent, {}).mean > -0.05);
  CHECK(agent->statistics().device == DeviceKind::Cpu);
}

TEST_CASE_METHOD(FailingMachine, "A callback's error is not taken for the GPU's", "[planner]") {
  options.on_progress = [](const Progress&) { throw Error(Error::Kind::Resource, "the disk is full"); };
  const std::unique_ptr<Agent> agent = make_agent(model, options, context);
  CHECK(error_from([&] { agent->improve(options.budget); }, Error::Kind::Resource) == "the disk is full");
  CHECK(agent->statistics().device == DeviceKind::Gpu);
  CHECK(warnings.empty());
}

TEST_CASE_METHOD(FailingMachine, "A run that is out of host memory leaves a checkpoint", "[planner]") {
  options.execution.device = DeviceKind::Cpu;
  options.on_progress = [](const Progress&) { throw std::bad_alloc(); };
  int checkpoints = 0;
  options.on_checkpoint = [&](const Policy&) { ++checkpoints; };
  CHECK_THROWS_AS(make_agent(model, options, context)->improve(options.budget), std::bad_alloc);
  CHECK(checkpoints == 1);
}

TEST_CASE_METHOD(FailingMachine, "An online episode goes on where the GPU failed", "[planner]") {
  options.mode = GENERATE(Mode::Online, Mode::Hindsight);
  failing_step = 1;
  const std::unique_ptr<Agent> agent = make_agent(model, options, context);
  const std::vector<Step> steps = EpisodeScorer(context).evaluate(model, *agent, {}).trajectories.at(0).steps;
  REQUIRE(steps.size() == 3);
  CHECK(steps[1].action[0] == Approx(1).margin(0.05));
  CHECK(steps[2].action[0] == Approx(1).margin(0.05));
}

TEST_CASE_METHOD(FailingMachine, "Under auto, a GPU that won its timing is left when it fails", "[planner]") {
  const ScratchFolder folder;
  const ScopedVariable cache("GRADPLAN_CACHE_DIR", folder.path());
  context.gpu_is_optional = false;
  options.execution.device = DeviceKind::Auto;
  options.budget.epochs = 100'000'000;
  const Task task(checked_model(model), true);
  const Setup setup(task, options);
  TimingCache timings(placement_job(task, setup, plan_job(task, setup)));
  timings.record_cost(Schedule::Cpu, {.epoch = 1e-3});
  timings.record_cost(Schedule::Gpu, {.epoch = 1e-6});
  const std::unique_ptr<Agent> agent = make_agent(model, options, context);
  REQUIRE(agent->statistics().device == DeviceKind::Gpu);
  CHECK(agent->improve({.epochs = 400}).best_return > -0.05);
  CHECK(agent->statistics().device == DeviceKind::Cpu);
}

TEST_CASE_METHOD(FailingMachine, "A GPU that the user named is never left", "[planner]") {
  context.gpu_is_optional = false;
  const std::unique_ptr<Agent> agent = make_agent(model, options, context);
  CHECK(error_from([&] { agent->improve(options.budget); }, Error::Kind::Resource) == "the card crashed");
}

} // namespace gradplan::testing
