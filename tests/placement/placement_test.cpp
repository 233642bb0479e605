#include "core/files.hpp"
#include "engine/round/plan_rates.hpp"
#include "placement/placement.hpp"
#include "placement/timing_cache.hpp"
#include "planner/population/training_jobs.hpp"
#include "planner/search/search.hpp"
#include "support/environment.hpp"
#include "support/fake_gpu.hpp"
#include "support/models.hpp"
#include "support/paths.hpp"

#include <catch2/catch.hpp>

namespace gradplan {
namespace {

using Catch::Contains;
using testing::FakeGpu;
using testing::ScopedVariable;

constexpr std::int64_t kLongJob = 100'000'000;

/// A machine with a fake GPU, on which nothing has been measured.
struct Machine {
  Machine() {
    options.plans = 64;
    options.budget.epochs = kLongJob;
    options.execution.on_warning = [this](const std::string& message) { warnings += message; };
  }

  Kernels place() {
    // A new graph each time, as in a new process.
    const Task& task = tasks.emplace_back(checked_model(model), true);
    const Setup setup(task, options);
    return gradplan::place(placement_job(task, setup, plan_job(task, setup)), gpu.opener(), kWallClock,
                           why_no_gpu);
  }

  [[nodiscard]] TimingCache timings() const {
    const Task task(checked_model(model), true);
    const Setup setup(task, options);
    return TimingCache(placement_job(task, setup, plan_job(task, setup)));
  }

  void remember(Cost on_cpu, Cost on_gpu) const {
    timings().record_cost(Schedule::Cpu, on_cpu);
    timings().record_cost(Schedule::Gpu, on_gpu);
  }

  ScratchFolder folder;
  ScopedVariable cache{"GRADPLAN_CACHE_DIR", folder.path() / "cache"};
  Model model = Model::load({testing::example_file("lqr.rddl")});
  std::deque<Task> tasks;
  PlanOptions options;
  FakeGpu gpu;
  WhyNoGpu why_no_gpu = nullptr;
  std::string warnings;
};

/// The first plan after a few epochs, which depends on the optimizer's moments too.
std::vector<double> trained(const Task& task, Trainer& trainer) {
  set_rates(trainer, 0, std::vector<double>(trainer.job().step_slots(), 0.1));
  trainer.train({initial_start(task, Setup(task, {})), trainer.job().members, 0, 3});
  std::vector<double> plan(trainer.parameters().slots());
  trainer.parameters().read(0, 0, plan);
  return plan;
}

} // namespace

TEST_CASE_METHOD(Machine, "A brief job is not measured, and never starts the GPU", "[placement]") {
  options.budget.epochs = 10;
  CHECK(place().trainer->backend().kind == DeviceKind::Cpu);
  CHECK(gpu.starts == 0);
  CHECK_FALSE(timings().cost(Schedule::Cpu));
  CHECK(warnings.empty());
}

TEST_CASE_METHOD(Machine, "A short job is not measured, and does not even look for a GPU", "[placement]") {
  options.plans = 4096;
  options.budget.epochs = 1;
  const auto is_short = [&] {
    const Task task(checked_model(model), true);
    const Setup setup(task, options);
    return is_brief(placement_job(task, setup, plan_job(task, setup)));
  };
  while (is_short()) {
    *options.budget.epochs *= 2;
  }
  why_no_gpu = []() -> std::string { throw std::logic_error("the driver was loaded"); };
  CHECK(place().trainer->backend().kind == DeviceKind::Cpu);
  CHECK(gpu.starts == 0);
}

TEST_CASE_METHOD(Machine, "A long job on a cold cache compiles only for the GPU that wins", "[placement]") {
  options.plans = 4096;
  const ScopedVariable broken("GRADPLAN_CXXFLAGS", "--no-such-flag");
  for (int run = 1; run <= 2; ++run) {
    const Kernels kernels = place();
    CHECK(kernels.trainer->backend().kind == DeviceKind::Gpu);
    CHECK(kernels.evaluator->backend().kind == DeviceKind::Gpu);
    CHECK(gpu.starts == run);
  }
  CHECK_FALSE(timings().cost(Schedule::Cpu));
  CHECK(warnings.empty());
}

TEST_CASE_METHOD(Machine, "A long job of small epochs on a cold cache is timed on the CPU first",
                 "[placement]") {
  options.plans = 32;
  place();
  CHECK(timings().cost(Schedule::Cpu));
}

TEST_CASE_METHOD(Machine, "A run on a named GPU tells auto that its kernels are compiled", "[placement]") {
  CHECK_FALSE(timings().gpu_is_compiled());
  options.execution.device = DeviceKind::Gpu;
  place();
  CHECK(timings().gpu_is_compiled());
}

TEST_CASE_METHOD(Machine, "A long job that the CPU has compiled times both devices once", "[placement]") {
  options.plans = 4096;
  options.execution.device = DeviceKind::Cpu;
  place();
  options.execution.device = DeviceKind::Auto;
  place();
  CHECK(gpu.starts == 1);
  CHECK(timings().gpu_is_compiled());
  const std::optional<Cost> on_cpu = timings().cost(Schedule::Cpu);
  const std::optional<Cost> on_gpu = timings().cost(Schedule::Gpu);
  REQUIRE((on_cpu && on_gpu));
  place();
  CHECK(timings().cost(Schedule::Cpu) == on_cpu);
  CHECK(timings().cost(Schedule::Gpu) == on_gpu);
  CHECK(warnings.empty());

  options.plans = 2048;
  CHECK_FALSE(timings().cost(Schedule::Cpu));
}

TEST_CASE_METHOD(Machine, "The CPU is not timed where there is no GPU to choose instead", "[placement]") {
  options.plans = 4096;
  gpu.fault = FakeGpu::Fault::Absent;
  why_no_gpu = [] { return std::string("there is no driver"); };
  CHECK(place().trainer->backend().kind == DeviceKind::Cpu);
  CHECK_FALSE(timings().cost(Schedule::Cpu));
  CHECK_THAT(warnings, Contains("a GPU might be faster"));
}

TEST_CASE_METHOD(Machine, "The CPU is not timed on a job so large that timing would take long",
                 "[placement]") {
  options.plans = 1 << 21;
  options.horizon = 2;
  options.execution.threads = 1;
  CHECK(place().trainer->backend().kind == DeviceKind::Gpu);
  CHECK_FALSE(timings().cost(Schedule::Cpu));
}

TEST_CASE_METHOD(Machine, "Remembered costs decide, and only the winner's devices are used", "[placement]") {
  SECTION("the CPU") {
    remember({.epoch = 1e-5}, {.epoch = 1e-4});
    CHECK(place().trainer->backend().kind == DeviceKind::Cpu);
    CHECK(gpu.starts == 0);
  }
  SECTION("the GPU") {
    const ScopedVariable compiler("GRADPLAN_CXX", "no-such-compiler");
    remember({.epoch = 1e-4}, {.epoch = 1e-5});
    const Kernels kernels = place();
    CHECK(kernels.trainer->backend().kind == DeviceKind::Gpu);
    CHECK(kernels.evaluator->backend().kind == DeviceKind::Gpu);
  }
  SECTION("both") {
    remember({.epoch = 1e-4, .round = 1}, {.epoch = 1e-5, .round = 100});
    timings().record_cost(Schedule::Split, {.epoch = 1e-5, .round = 2});
    const Kernels kernels = place();
    CHECK(kernels.trainer->backend().kind == DeviceKind::Gpu);
    CHECK(kernels.evaluator->backend().kind == DeviceKind::Cpu);
  }
  CHECK(warnings.empty());
}

TEST_CASE_METHOD(Machine, "A GPU that is absent, full or failing leaves the CPU as new", "[placement]") {
  const auto [fault, why] = GENERATE(std::pair{FakeGpu::Fault::Absent, "there is no card"},
                                     std::pair{FakeGpu::Fault::Full, "the card is full"},
                                     std::pair{FakeGpu::Fault::Crashes, "the card crashed"});
  gpu.fault = fault;
  options.plans = 4096;
  const Kernels placed = place();
  CHECK(placed.trainer->backend().kind == DeviceKind::Cpu);
  CHECK_THAT(warnings, Contains("on the CPU") && Contains(why));

  options.execution.device = DeviceKind::Cpu;
  CHECK(trained(tasks[0], *placed.trainer) == trained(tasks[0], *place().trainer));
}

TEST_CASE_METHOD(Machine, "A GPU that won before and now crashes is caught before planning", "[placement]") {
  remember({.epoch = 1e-4}, {.epoch = 1e-5});
  gpu.fault = FakeGpu::Fault::Crashes;
  CHECK(place().trainer->backend().kind == DeviceKind::Cpu);
  CHECK_THAT(warnings, Contains("the card crashed"));
}

TEST_CASE_METHOD(Machine, "With no compiler, the GPU or else the reference device plans", "[placement]") {
  const ScopedVariable compiler("GRADPLAN_CXX", "no-such-compiler");
  options.budget.epochs = GENERATE(std::int64_t{1}, kLongJob);
  CHECK(place().trainer->backend().kind == DeviceKind::Gpu);
  CHECK_THAT(warnings, Contains("on the GPU") && Contains("no-such-compiler"));

  gpu.fault = FakeGpu::Fault::Absent;
  CHECK(place().trainer->backend().kind == DeviceKind::Reference);
  CHECK_THAT(warnings, Contains("reference device"));
}

TEST_CASE_METHOD(Machine, "A named device is never replaced, and a job too large is refused", "[placement]") {
  gpu.fault = FakeGpu::Fault::Absent;
  const auto refusal = [&] { return testing::error_from([&] { place(); }, Error::Kind::Resource); };
  options.execution.device = DeviceKind::Gpu;
  CHECK(refusal() == "there is no card");

  options.execution.device = DeviceKind::Auto;
  options.plans = 1 << 24;
  options.horizon = 100'000;
  CHECK_THAT(refusal(), Contains("training needs"));
  CHECK(warnings.empty());
}

TEST_CASE_METHOD(Machine, "One slow start of the GPU is not held against it", "[placement]") {
  timings().record_gpu_start(0.4);
  timings().record_gpu_start(5);
  CHECK(timings().gpu_start_seconds() == 0.4);
  timings().record_gpu_start(4);
  CHECK(timings().gpu_start_seconds() == 4);
}

} // namespace gradplan
