#include "core/background_work.hpp"
#include "core/files.hpp"
#include "placement/timing_cache.hpp"
#include "planner/pack/episode_scorer.hpp"
#include "support/environment.hpp"
#include "support/fake_gpu.hpp"
#include "support/gpu.hpp"
#include "support/planning.hpp"
#include "support/searches.hpp"

#include <catch2/catch.hpp>

#include <algorithm>
#include <thread>

namespace gradplan::testing {
namespace {

Model aiming_at(const std::string& goal) {
  return model_of(R"(
    pvariables {
      GOAL : {non-fluent, real, default = )" +
                      goal + R"(};
      x : {state-fluent, real, default = 0};
      u : {action-fluent, real, default = 0};
    };
    cpfs { x' = u; };
    action-preconditions { u >= -2; u <= 2; };
    reward = -pow[x' - GOAL, 2];)",
                  "horizon = 3;");
}

void wait_for_background() {
  while (BackgroundWork::is_running()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

/// Moves each time that it is read, and less on other threads, so that what they time seems faster.
struct TwoSpeedClock final : Clock {
  [[nodiscard]] double now() const override {
    if (std::this_thread::get_id() != owner) {
      return background_time += background_tick;
    }
    return own_tick > 0 ? own_time += own_tick : kWallClock.now();
  }

  /// With 0, the owner has the real time.
  double own_tick = 1e-3;
  double background_tick = 1e-6;
  std::thread::id owner = std::this_thread::get_id();
  mutable double own_time = 0;
  mutable double background_time = 0;
};

/// Its GPU is the reference device, and does not open until it is let.
struct SlowGpuMachine {
  explicit SlowGpuMachine(bool has_fake_clock = false)
      : context{cancelled, open_backend, has_fake_clock ? clock : kWallClock, [] { return std::string(); }} {
    options.execution.device = DeviceKind::Auto;
    options.budget.seconds = 1e6;
    options.network.hidden = {4};
    options.execution.on_warning = [this](const std::string& message) { warnings += message; };
    context.open = [this](DeviceKind kind, const Execution& execution) {
      if (kind == DeviceKind::Gpu) {
        may_open.wait(false);
        ++opened;
        if (is_absent) {
          throw Error(Error::Kind::Resource, "there is no card");
        }
      }
      return Backend::open(kind == DeviceKind::Gpu ? DeviceKind::Reference : kind, execution);
    };
  }
  SlowGpuMachine(const SlowGpuMachine&) = delete;
  SlowGpuMachine& operator=(const SlowGpuMachine&) = delete;
  ~SlowGpuMachine() { let_open(); }

  void let_open() {
    may_open = true;
    may_open.notify_all();
  }
  [[nodiscard]] bool has_moved() const { return agent->statistics().device != DeviceKind::Cpu; }

  ScratchFolder folder;
  ScopedVariable cache{"GRADPLAN_CACHE_DIR", folder.path()};
  Model model = bowl();
  PlanOptions options = cpu_options();
  std::atomic<bool> cancelled = false;
  std::atomic<bool> may_open = false;
  std::atomic<int> opened = 0;
  bool is_absent = false;
  std::string warnings;
  TwoSpeedClock clock;
  PlannerContext context;
  std::unique_ptr<Agent> agent;
};

struct OnlineMachine : SlowGpuMachine {
  OnlineMachine() : SlowGpuMachine(true) {
    options.mode = Mode::Online;
    options.receding = true;
    options.budget.seconds = 1;
  }

  double decide() { return agent->act(step++, std::vector{0.0})[0]; }
  void let_start() {
    let_open();
    wait_for_background();
  }

  int step = 0;
};

struct UnbudgetedMachine : SlowGpuMachine {
  UnbudgetedMachine() : SlowGpuMachine(true) {
    options.budget = {};
    options.learning_rate = 0.03; // So that no solver ends the search.
    options.on_progress = [this](const Progress& progress) {
      wait_for_background();
      cancelled = options.policy == PolicyKind::Network && ++reports > 5 && progress.best_return > -0.05;
    };
    clock.own_tick = 0;
    let_open();
  }

  double plan() {
    agent = make_agent(model, options, context);
    CHECK_FALSE(BackgroundWork::is_running());
    return agent->improve({}).best_return;
  }

  int reports = 0;
};

} // namespace

TEST_CASE_METHOD(SlowGpuMachine,
                 "A short run starts the GPU though nothing is compiled and it was slow before",
                 "[planner]") {
  options.budget.seconds = 1;
  const Task task(checked_model(model), true);
  const Setup setup(task, options);
  TimingCache timings(placement_job(task, setup, plan_job(task, setup)));
  timings.record_gpu_start(5);
  timings.record_gpu_start(5);
  agent = make_agent(model, options, context);
  let_open();
  wait_for_background();
  CHECK(opened == 1);
}

TEST_CASE_METHOD(SlowGpuMachine, "Auto plans on the CPU until the GPU has started, and then goes on there",
                 "[planner]") {
  options.policy = GENERATE(PolicyKind::Plan, PolicyKind::Network);
  std::vector<Progress> reports;
  std::size_t on_cpu = 0;
  options.on_progress = [&](const Progress& progress) {
    reports.push_back(progress);
    on_cpu += has_moved() ? 0 : 1;
    if (progress.epochs >= 1000) {
      let_open();
    }
    cancelled = has_moved();
  };
  agent = make_agent(model, options, context);
  const Progress result = agent->improve(options.budget);
  REQUIRE(on_cpu > 0);
  REQUIRE(on_cpu < reports.size());
  CHECK(opened == 1);
  CHECK(result.best_return >= reports[on_cpu - 1].best_return - 1e-5);
  CHECK(result.epochs > reports[on_cpu - 1].epochs);
  CHECK(agent->statistics().epochs == result.epochs);
  CHECK(std::ranges::is_sorted(reports, {}, &Progress::epochs));
  CHECK(std::ranges::is_sorted(reports, {}, &Progress::seconds));
  CHECK(std::ranges::is_sorted(reports, {}, &Progress::spent));
  CHECK(warnings.empty());
  cancelled = false;
  CHECK(EpisodeScorer(context).evaluate(model, *agent, {}).mean > -0.05);
}

TEST_CASE_METHOD(OnlineMachine, "A GPU that is ready too late to be moved to has interrupted nobody",
                 "[planner]") {
  options.mode = Mode::Offline;
  options.receding = false;
  options.learning_rate = 0.1; // So that no solver ends the search.
  options.budget.seconds = 50;
  options.on_progress = [&](const Progress& progress) {
    if (progress.spent > 0.96) {
      let_start();
    }
  };
  agent = make_agent(model, options, context);
  agent->improve(options.budget);
  CHECK(opened == 1);
  CHECK(!has_moved());
  CHECK(agent->statistics().status == Status::Budget);
}

TEST_CASE_METHOD(OnlineMachine, "A GPU that starts before a forecast plans for it", "[planner]") {
  model = aiming_at("0");
  const std::size_t goal = model.index(Vector::NonFluent, "GOAL");
  agent = make_agent(model.with_series({{goal, {1}}}), options, context);
  CHECK(decide() == Approx(1).margin(0.02));
  agent->forecast(step, goal, std::array{-1.0, 0.5, 0.5, 0.5});
  let_start();
  CHECK(decide() == Approx(-1).margin(0.02));
  CHECK(has_moved());
  CHECK(decide() == Approx(0.5).margin(0.02));
}

TEST_CASE_METHOD(SlowGpuMachine, "An episode goes on when its first step moves the search", "[planner]") {
  options.policy = GENERATE(PolicyKind::Plan, PolicyKind::Network);
  options.on_progress = [&](const Progress& progress) {
    if (progress.epochs >= 1000) {
      let_open();
    }
    cancelled = has_moved();
  };
  agent = make_agent(model, options, context);
  const std::weak_ptr<const Task> task = agent->shared_task();
  CHECK(EpisodeScorer(context).evaluate(model, *agent, {}).mean > -0.05);
  CHECK(has_moved());
  CHECK_FALSE(task.expired());
}

TEST_CASE_METHOD(UnbudgetedMachine, "With no budget, a search that has lasted starts a GPU and moves to it",
                 "[planner]") {
  options.policy = GENERATE(PolicyKind::Plan, PolicyKind::Network);
  CHECK(plan() > -0.05);
  CHECK(has_moved());
  CHECK(opened == 1);
  CHECK(warnings.empty());
}

TEST_CASE_METHOD(UnbudgetedMachine, "With no budget, a search stays silently if the GPU is slow or missing",
                 "[planner]") {
  options.policy = GENERATE(PolicyKind::Plan, PolicyKind::Network);
  const bool has_gpu = GENERATE(true, false);
  context.why_no_gpu = has_gpu ? context.why_no_gpu : [] { return std::string("there is no driver"); };
  clock.background_tick = 1;
  CHECK(plan() > -0.05);
  CHECK_FALSE(has_moved());
  CHECK(opened == (has_gpu ? 1 : 0));
  CHECK(warnings.empty());
}

TEST_CASE_METHOD(UnbudgetedMachine, "With no budget, a solver finishes though a GPU is ready", "[planner]") {
  options.learning_rate.reset();
  // Not convex, so that the population must have its try before the search has converged.
  model = model_of(R"(
    pvariables { x : {state-fluent, real, default = 0}; u : {action-fluent, real, default = 0.5}; };
    cpfs { x' = u; };
    action-preconditions { u >= -2; u <= 2; };
    reward = -pow[x' * x' - 1, 2];)",
                   "horizon = 3;");
  CHECK(plan() == Approx(0).margin(1e-6));
  CHECK(opened == 1);
  CHECK_FALSE(has_moved());
  CHECK(agent->statistics().status == Status::Converged);
}

TEST_CASE("A start that is withdrawn while it waits prepares nothing", "[planner]") {
  std::atomic<bool> has_prepared = false;
  const auto prepare = [&]() -> PreparedSearch {
    has_prepared = true;
    throw Error(Error::Kind::Resource, "there is no card");
  };
  const double delay = GENERATE(0.0, 1e6);
  CHECK(GpuStart(prepare, {.mobility = {}, .delay = delay}, [] { return std::string(); }).withdraw() ==
        (delay > 0));
  CHECK(has_prepared == (delay == 0));
}

TEST_CASE("With no budget, the time on an earlier device counts towards the cap", "[planner]") {
  TestSearch test(bowl());
  test.search.add<PopulationSearch>(*test.population);
  test.context.earlier.seconds = GENERATE(1.0, kOfflineCapSeconds + 1);
  CHECK((test.search.improve({}).epochs > 0) == (test.context.earlier.seconds < kOfflineCapSeconds));
}

TEST_CASE_METHOD(SlowGpuMachine, "A budget of epochs does not wait for the GPU, or move to it", "[planner]") {
  agent = make_agent(model, options, context);
  CHECK(agent->improve({.epochs = 400}).best_return > -0.05);
  CHECK(opened == 0);
  CHECK_FALSE(has_moved());
}

TEST_CASE_METHOD(SlowGpuMachine, "A GPU that fails to start leaves the CPU planning, with a note",
                 "[planner]") {
  is_absent = true;
  let_open();
  agent = make_agent(model, options, context);
  while (warnings.empty()) {
    agent->improve({.seconds = 0.01});
  }
  CHECK(warnings == "note: planning on the CPU, though a GPU might be faster: there is no card");
  CHECK(agent->improve({.epochs = 400}).best_return > -0.05);
  CHECK_FALSE(has_moved());
}

TEST_CASE_METHOD(SlowGpuMachine, "A GPU that starts before an update plans for the new non-fluents",
                 "[planner]") {
  options.on_progress = [&](const Progress& progress) {
    cancelled = has_moved() && progress.best_return > -1e-3;
  };
  agent = make_agent(aiming_at("1.5"), options, context);
  agent->update(aiming_at("-0.5"));
  let_open();
  agent->improve(options.budget);
  CHECK(has_moved());
  CHECK(agent->act(0, std::vector{0.0})[0] == Approx(-0.5).margin(0.05));
}

TEST_CASE_METHOD(SlowGpuMachine, "No GPU is started for a time that would mostly be over by then",
                 "[planner]") {
  let_open();
  options.budget.seconds = 0.01;
  agent = make_agent(model, options, context);
  agent.reset();
  CHECK(opened == 0);
}

TEST_CASE_METHOD(SlowGpuMachine, "A GPU that auto takes from the beginning has the wider batch",
                 "[planner]") {
  FakeGpu gpu;
  context.open = gpu.opener();
  const ScopedVariable compiler("GRADPLAN_CXX", "no-such-compiler");
  options.budget.seconds = 0.5;
  const PlanStatistics statistics = make_agent(model, options, context)->statistics();
  CHECK(statistics.device == DeviceKind::Gpu);
  CHECK(statistics.plans == 4096);
}

TEST_CASE_METHOD(OnlineMachine, "Decisions are made on the CPU until the GPU has started, and then there",
                 "[planner]") {
  std::optional<bool> began_moved;
  options.on_progress = [&](const Progress&) {
    CHECK(began_moved.emplace(began_moved.value_or(has_moved())) == has_moved());
  };
  agent = make_agent(aiming_at("1.5"), options, context);
  const auto decision = [&] {
    began_moved.reset();
    return decide();
  };
  for (int early = 0; early < 3; ++early) {
    CHECK(decision() == Approx(1.5).margin(0.1));
  }
  CHECK_FALSE(has_moved());
  CHECK(BackgroundWork::is_running());
  let_start();
  CHECK_FALSE(has_moved());
  CHECK(decision() == Approx(1.5).margin(0.1));
  CHECK(has_moved());
  CHECK(opened == 1);
  CHECK(warnings.empty());
}

TEST_CASE_METHOD(OnlineMachine, "An update does not wait for the GPU, which then has the new non-fluents",
                 "[planner]") {
  agent = make_agent(aiming_at("1.5"), options, context);
  decide();
  agent->update(aiming_at("-0.5"));
  CHECK(decide() == Approx(-0.5).margin(0.1));
  let_start();
  const bool updates_again = GENERATE(false, true);
  if (updates_again) {
    agent->update(aiming_at("0.5"));
  }
  CHECK(has_moved() == updates_again);
  CHECK(decide() == Approx(updates_again ? 0.5 : -0.5).margin(0.1));
  CHECK(has_moved());
  CHECK(opened == 1);
}

TEST_CASE_METHOD(OnlineMachine, "Decisions stay on the CPU if the GPU is no faster", "[planner]") {
  clock.background_tick = clock.own_tick;
  agent = make_agent(aiming_at("1.5"), options, context);
  let_start();
  CHECK(decide() == Approx(1.5).margin(0.1));
  CHECK(opened == 1);
  CHECK_FALSE(has_moved());
  CHECK(warnings.empty());
}

TEST_CASE_METHOD(OnlineMachine, "A real GPU takes over decisions, with more plans", "[planner][gpu]") {
  SKIP_WITHOUT_GPU();
  context.open = open_backend;
  options.look_ahead = 20;
  agent = make_agent(aiming_at("1.5"), options, context);
  CHECK(agent->act(0, std::vector{0.0})[0] == Approx(1.5).margin(0.05));
  agent->update(aiming_at("-0.5"));
  wait_for_background();
  CHECK(agent->act(1, std::vector{0.0})[0] == Approx(-0.5).margin(0.05));
  CHECK(agent->statistics().device == DeviceKind::Gpu);
  CHECK(agent->statistics().plans > 32);
  agent->update(aiming_at("0.5"));
  CHECK(agent->act(2, std::vector{0.0})[0] == Approx(0.5).margin(0.05));
  CHECK(warnings.empty());
}

TEST_CASE_METHOD(SlowGpuMachine, "A real GPU takes over the plans or networks of an offline search",
                 "[planner][gpu]") {
  SKIP_WITHOUT_GPU();
  context.open = open_backend;
  options.policy = GENERATE(PolicyKind::Plan, PolicyKind::Network);
  agent = make_agent(bowl("Normal(0, 0.01) * u"), options, context);
  const int on_cpu = agent->statistics().plans * agent->statistics().samples;
  wait_for_background();
  agent->improve({.epochs = 300});
  REQUIRE_FALSE(has_moved());
  CHECK(agent->improve({.seconds = 0.5}).best_return > -0.1);
  CHECK(agent->statistics().device == DeviceKind::Gpu);
  CHECK(agent->statistics().plans * agent->statistics().samples > on_cpu);
  CHECK(agent->act(0, std::vector{0.0})[0] == Approx(1).margin(0.1));
  CHECK(warnings.empty());
}

} // namespace gradplan::testing
