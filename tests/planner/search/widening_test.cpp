#include "planner/search/widening.hpp"

#include "core/resources.hpp"
#include "planner/agents/search_placement.hpp"
#include "planner/pack/episode_scorer.hpp"
#include "runtime/cpu/processor.hpp"
#include "support/environment.hpp"
#include "support/fake_gpu.hpp"
#include "support/problems.hpp"
#include "support/searches.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

using Batch = std::pair<int, int>;

struct Widening {
  /// The members, and the samples of each.
  Batch batch(const Model& model, double weights = 0) {
    const Task task(checked_model(model), true, options.policy == PolicyKind::Network);
    Setup setup(task, options);
    widen_batch(task, setup, gpu.opener(), weights)(options.execution.device, options.execution);
    return {setup.members, setup.samples};
  }

  FakeGpu gpu;
  PlanOptions options{.execution = {.device = DeviceKind::Gpu}, .budget = {.seconds = 10}};
};

} // namespace

TEST_CASE_METHOD(Widening, "A GPU has more plans, and under noise more samples first", "[planner]") {
  CHECK(batch(bowl()) == Batch(4096, 1));
  CHECK(gpu.starts == 1);
  CHECK(batch(network(10)) == Batch(128, 32));
}

TEST_CASE_METHOD(Widening, "A short time has a narrower batch on a GPU", "[planner]") {
  options.budget.seconds = 0.01;
  const auto [plans, samples] = batch(network(1000));
  CHECK(plans == 32);
  CHECK(samples < 16);
}

TEST_CASE_METHOD(Widening, "A GPU has more networks if they fit its shared memory", "[planner]") {
  options.policy = PolicyKind::Network;
  CHECK(batch(network(10), 1e4) == Batch(64, 16));
  CHECK(batch(bowl(), 1e4) == Batch(64, 1));
  CHECK(batch(network(10), 1e6) == Batch(8, 8));
}

TEST_CASE_METHOD(Widening, "A GPU has fewer networks where their layers would take too long", "[planner]") {
  options.policy = PolicyKind::Network;
  options.budget.seconds = 0.5;
  CHECK(batch(network(10), 1.5e4) == Batch(32, 16));
  options.budget.seconds = 0.1;
  CHECK(batch(network(10), 1.5e4).first < 32);
  CHECK(batch(network(10), 100).first == 64);
}

TEST_CASE_METHOD(Widening,
                 "A batch that is given, or is for fixed epochs or untimed decisions, stays as it is",
                 "[planner]") {
  SECTION("given") {
    options.plans = 32;
  }
  SECTION("epochs") {
    options.budget.epochs = 100;
  }
  SECTION("online") {
    options.mode = Mode::Online;
    options.budget = {};
  }
  SECTION("online on the CPU") {
    options.mode = Mode::Online;
    options.execution.device = DeviceKind::Cpu;
  }
  CHECK(batch(bowl()) == Batch(32, 1));
}

TEST_CASE_METHOD(Widening, "A decision on a GPU is widened, but its scenarios are not", "[planner]") {
  options.mode = Mode::Online;
  options.budget.seconds = 1;
  CHECK(batch(bowl()) == Batch(4096, 1));
  options.mode = Mode::Hindsight;
  CHECK(batch(bowl()) == Batch(32, 1));
}

TEST_CASE_METHOD(Widening, "A decision on several GPUs has as many plans as the host can rank", "[planner]") {
  options.mode = Mode::Online;
  options.budget.seconds = 0.01;
  CHECK(batch(bowl()) == Batch(4096, 1));
  options.execution.gpus = {0, 0};
  CHECK(batch(bowl()) == Batch(128, 1));
}

TEST_CASE_METHOD(Widening, "A CPU has a plan for every lane, if it has a time limit", "[planner]") {
  options.execution.device = DeviceKind::Cpu;
  CHECK(batch(bowl()).first == std::max(32, identify_processor().vector_bytes / 4 * usable_cores()));
  options.budget = {};
  CHECK(batch(bowl()).first == 32);
}

TEST_CASE_METHOD(Widening, "With no compiler, the interpreter has the usual batch and not that of many cores",
                 "[planner]") {
  const ScopedVariable compiler("GRADPLAN_CXX", "no-such-compiler");
  gpu.fault = FakeGpu::Fault::Absent;
  options.execution.device = DeviceKind::Auto;
  const Task task(checked_model(bowl()), true);
  Setup setup(task, options);
  setup.members = 256;
  const std::atomic<bool> cancelled = false;
  const Kernels kernels = place_search(task, setup, {cancelled}, gpu.opener(),
                                       {[&](const Setup& sized) { return plan_job(task, sized); }});
  CHECK(kernels.trainer->backend().kind == DeviceKind::Reference);
  CHECK(kernels.trainer->job().members == 32);
  CHECK(setup.members == 32);
}

TEST_CASE_METHOD(Widening, "Several online episodes report the batch that each had in their pack",
                 "[planner]") {
  options.mode = Mode::Online;
  options.budget.seconds = 0.01;
  const Model model = bowl();
  const std::atomic<bool> cancelled = false;
  const PlannerContext context{cancelled, gpu.opener()};
  const std::unique_ptr<Agent> agent = make_agent(model, options, context);
  REQUIRE(agent->statistics().plans > 32);
  EpisodeScorer scorer(context);
  scorer.evaluate(model, *agent, {.episodes = 2});
  const PlanStatistics statistics = scorer.added_to(agent->statistics());
  CHECK(statistics.plans <= 32);
  CHECK(statistics.plans == statistics.shares.at(0).plans);
}

} // namespace gradplan::testing
