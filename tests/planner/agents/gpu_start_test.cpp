#include "core/files.hpp"
#include "placement/placement.hpp"
#include "planner/pack/episode_scorer.hpp"
#include "support/environment.hpp"
#include "support/planning.hpp"
#include "support/searches.hpp"

#include <catch2/catch.hpp>

#include <algorithm>

namespace gradplan::testing {
namespace {

/// Its GPU is the reference device, and does not open until it is let.
struct SlowGpuMachine {
  SlowGpuMachine() {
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
  PlannerContext context{cancelled, open_backend, kWallClock, [] { return std::string(); }};
  std::unique_ptr<Agent> agent;
};

} // namespace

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
  const auto aiming_at = [](const std::string& goal) {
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
  };
  options.on_progress = [&](const Progress& progress) {
    cancelled = has_moved() && progress.best_return > -1e-3;
  };
  let_open();
  agent = make_agent(aiming_at("1.5"), options, context);
  agent->update(aiming_at("-0.5"));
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

TEST_CASE_METHOD(SlowGpuMachine, "A job that is too large for the CPU's time does not begin there",
                 "[planner]") {
  options.budget.seconds = 100;
  const Task task(checked_model(model), true);
  const auto joins_later = [&](int horizon) {
    const Setup setup(task, options);
    PlacementJob job = placement_job(task, setup, plan_job(task, setup));
    job.training.horizon = horizon;
    return gpu_joins_later(job, context.why_no_gpu);
  };
  CHECK(joins_later(100));
  CHECK_FALSE(joins_later(2'000'000'000));
}

} // namespace gradplan::testing
