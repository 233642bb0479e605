// The time of an online decision under a deadline, and the memory that a long control loop holds.
// It plays episodes of the instance's horizon, one after another, with a receding look-ahead.

#include "latency.hpp"

#include <gradplan/gradplan.hpp>

#include <unistd.h>

#include <cstdlib>
#include <fstream>

namespace {

using namespace gradplan;

long resident_kibibytes() {
  long pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE) / 1024;
}

/// Moves the first real non-fluent that the instance sets, a little further each time.
void time_updates(const Model& model, Planner& planner) {
  constexpr int kUpdates = 200;
  for (const NonFluentValue& entry : model.non_fluents()) {
    if (model.kind(Vector::NonFluent, entry.index) == ValueKind::Real) {
      bench::Latencies latencies(kUpdates);
      for (int update = 1; update <= kUpdates; ++update) {
        const NonFluentValue moved{entry.index, entry.value * (1 + 1e-4 * update)};
        latencies.time([&] { planner.update(model.with_non_fluents({moved})); });
      }
      latencies.print("updates");
      return;
    }
  }
}

} // namespace

int main(int argc, char** argv) try {
  const int decisions = argc > 3 ? std::atoi(argv[1]) : 0;
  if (decisions < 1) {
    std::fprintf(stderr, "usage: %s DECISIONS MILLISECONDS PROBLEM...\n", argv[0]);
    return 2;
  }
  const Model model = Model::load({argv + 3, argv + argc});
  PlanOptions options;
  options.mode = Mode::Online;
  options.receding = true;
  options.budget.seconds = std::atof(argv[2]) / 1000;
  Planner planner(model, options);
  Simulator world(model, {.device = DeviceKind::Reference, .on_warning = {}});

  bench::Latencies latencies(decisions);
  std::vector<double> state;
  double reward = 0;
  for (int decision = 0, step = 0; decision < decisions; ++decision) {
    if (step == 0) {
      state.assign(model.initial_state().begin(), model.initial_state().end());
    }
    std::span<const double> action;
    latencies.time([&] { action = planner.act(step, state); });
    const TransitionSample next = world.step(state, action);
    std::ranges::transform(next.next, state.begin(), &Moments::mean);
    reward += next.reward.mean;
    step = next.terminal > 0 || step + 1 == model.horizon() ? 0 : step + 1;
    if (decision + 1 == decisions / 100 || decision + 1 == decisions / 10 || decision + 1 == decisions) {
      std::printf("after %d decisions: %ld KiB resident, of which %zu are timings\n", decision + 1,
                  resident_kibibytes(), (decision + 1) * sizeof(double) / 1024);
    }
  }
  latencies.print("decisions");
  std::printf("mean reward %.4g\n", reward / decisions);
  time_updates(model, planner);
} catch (const gradplan::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
