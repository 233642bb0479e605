// The time of `Policy::act` for a saved plan or network, over the states of an episode that it plays.

#include "latency.hpp"

#include <gradplan/error.hpp>
#include <gradplan/policy.hpp>

#include <limits>

int main(int argc, char** argv) try {
  using namespace gradplan;
  constexpr std::size_t kCalls = 200'000;
  if (argc < 3) {
    std::fprintf(stderr, "usage: %s POLICY PROBLEM...\n", argv[0]);
    return 2;
  }
  const Model model = Model::load({argv + 2, argv + argc});
  Policy policy = Policy::load(model, argv[1]);
  const std::vector<Step> episode =
      policy.evaluate(0, {.episodes = 1, .trajectory_limit = std::numeric_limits<std::size_t>::max()})
          .trajectories[0]
          .steps;
  // A trajectory holds no observations.
  const std::vector<double> zeros(model.size(Vector::Observation));

  bench::Latencies latencies(kCalls);
  for (std::size_t call = 0; call < kCalls; ++call) {
    const int step = static_cast<int>(call % episode.size());
    const std::vector<double>& input = policy.input() == Vector::State ? episode[step].state : zeros;
    latencies.time([&] { policy.act(step, input); });
  }
  latencies.print("actions");
} catch (const gradplan::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
