// Planners of every kind share one model across threads, while another thread cancels and resumes them.
// scripts/check-threads runs this under ThreadSanitizer.

#include "planner/agents/agent.hpp"

#include <gradplan/gradplan.hpp>

#include <atomic>
#include <cstdio>
#include <future>
#include <thread>

namespace gradplan {
namespace {

constexpr const char* kProblem = R"(
  domain d {
    pvariables {
      GOAL : { non-fluent, real, default = 1 };
      x : { state-fluent, real, default = 0 };
      u : { action-fluent, real, default = 0 };
    };
    cpfs { x' = x + u + Normal(0, 0.0001); };
    reward = -pow[x' - GOAL, 2];
    action-preconditions { abs[u] <= 3; };
  }
  instance i { domain = d; horizon = 3; })";

PlanOptions options_for(Mode mode, DeviceKind device = DeviceKind::Cpu) {
  PlanOptions options;
  options.mode = mode;
  options.execution.device = device;
  options.execution.threads = 2;
  options.budget.epochs = 200;
  return options;
}

/// Doing nothing costs 3 at first, and 12 once the goal has moved.
bool plans_well(const Model& model, const PlanOptions& options) {
  Planner planner(model, options);
  const double first = planner.evaluate({.episodes = 4}).mean;
  planner.update(model.with_non_fluent("GOAL", 2));
  return first > -0.3 && planner.evaluate({.episodes = 4}).mean > -0.3;
}

bool survives_cancelling(const Model& model) {
  Planner planner(model, options_for(Mode::Online));
  std::atomic<bool> is_done = false;
  std::thread meddler([&] {
    while (!is_done) {
      planner.resume();
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      planner.cancel();
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  });
  for (int step = 0; step < 60; ++step) {
    planner.act(step % 3, model.initial_state(), {.epochs = {}, .seconds = 0.005});
  }
  is_done = true;
  meddler.join();
  planner.resume();
  return planner.evaluate({.episodes = 1}).mean > -0.3;
}

/// Other threads wait at each reading until a further budget has begun. It orders none of their accesses.
struct InterleavingClock final : Clock {
  [[nodiscard]] double now() const override {
    const int begun = budgets.load(std::memory_order_relaxed);
    while (std::this_thread::get_id() != owner && budgets.load(std::memory_order_relaxed) < begun + 2) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return kWallClock.now();
  }

  std::thread::id owner = std::this_thread::get_id();
  std::atomic<int> budgets = 0;
};

/// The reference device stands in for a GPU, which starts while the model is updated and budgets are spent.
bool moves_to_a_gpu(const Model& model, PlanOptions options) {
  const std::atomic<bool> cancelled = false;
  const OpenBackend open = [](DeviceKind kind, const Execution& execution) {
    return Backend::open(kind == DeviceKind::Gpu ? DeviceKind::Reference : kind, execution);
  };
  InterleavingClock clock;
  options.execution.device = DeviceKind::Auto;
  options.budget = {.epochs = {}, .seconds = 1e6};
  const std::unique_ptr<Agent> agent =
      make_agent(model, options, {cancelled, open, clock, [] { return std::string(); }});
  const auto has_moved = [&] { return agent->statistics().device != DeviceKind::Cpu; };
  agent->update(model.with_non_fluent("GOAL", 2));
  while (!has_moved() && clock.budgets.fetch_add(1, std::memory_order_relaxed) < 10'000) {
    agent->improve({.epochs = {}, .seconds = 0.005});
  }
  return has_moved();
}

bool packs_episodes(const Model& model) {
  return Planner(model, options_for(Mode::Online)).evaluate({.episodes = 3}).mean > -0.3;
}

bool solves_many(const Model& model) {
  constexpr int kInstances = 5;
  int good = 0;
  ManyPlanner({.plan = options_for(Mode::Offline), .evaluation = {.episodes = 4}})
      .solve(
          kInstances, [&](std::size_t index) { return model.with_non_fluent("GOAL", 1 + 0.25 * index); },
          [&](const InstanceResult& result) {
            good += !result.error && result.evaluation.mean > -0.3 ? 1 : 0;
          });
  return good == kInstances;
}

int run() {
  const Model model = Model::parse({{.name = "threads.rddl", .text = kProblem}});
  std::vector<std::future<bool>> checks;
  const auto start = [&](auto check) { checks.push_back(std::async(std::launch::async, check)); };

  PlanOptions resuming = options_for(Mode::Offline);
  resuming.start =
      std::make_shared<Policy>(Planner(model, options_for(Mode::Offline, DeviceKind::Reference)).policy());
  PlanOptions network = options_for(Mode::Offline);
  network.policy = PolicyKind::Network;
  network.network.hidden = {8};
  for (const PlanOptions& options :
       {resuming, resuming, network, network, options_for(Mode::Online, DeviceKind::Auto),
        options_for(Mode::Hindsight), options_for(Mode::Offline, DeviceKind::Reference)}) {
    start([&model, options] { return plans_well(model, options); });
  }
  for (const PlanOptions& options : {options_for(Mode::Offline), network}) {
    start([&model, options] { return moves_to_a_gpu(model, options); });
  }
  start([&] { return packs_episodes(model); });
  for (int twin = 0; twin < 2; ++twin) {
    start([&] { return solves_many(model); });
    start([&] { return survives_cancelling(model); });
    start([&] { return Simulator(model).evaluate(Baseline::Noop).mean < -2; });
    start([&] { return Policy(*resuming.start).evaluate().mean < -2; });
    start([&] { return summarize(model).stochastic && model.index(Vector::State, "x") == 0; });
    start([] { return Model::parse({{.name = "again.rddl", .text = kProblem}}).horizon() == 3; });
  }

  int passed = 0;
  for (std::future<bool>& check : checks) {
    passed += check.get() ? 1 : 0;
  }
  const int failed = static_cast<int>(checks.size()) - passed;
  std::printf("%d passed, %d failed\n", passed, failed);
  return failed == 0 ? 0 : 1;
}

} // namespace
} // namespace gradplan

int main() try { return gradplan::run(); } catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
